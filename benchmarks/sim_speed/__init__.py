"""The simulator speed studies of `liteseal speed`.

Absolute times depend on the host, so two simulators run the same programs and the result is the ratio of
their CPU times.
"""
