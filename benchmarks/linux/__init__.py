"""`liteseal bench --linux`: the overhead of protection under an operating system."""
