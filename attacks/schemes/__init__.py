"""The study behind `liteseal schemes`: the cost of each protection scheme, and the attacks that it stops.

It combines the overhead study, synthesis and the attack catalogue, so it belongs to the highest of their
layers.
"""
