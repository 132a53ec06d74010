"""The overhead study, `liteseal bench`: the same programs run with and without protection."""
