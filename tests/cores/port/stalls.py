import itertools


def generate_stalls(rng):
    """Yield random (input, output) stalls for `CoreStreams`, in runs long enough to fill and drain a core."""
    while True:
        probabilities = rng.choice([0, 0.5, 0.95]), rng.choice([0, 0.5, 0.95])
        for _ in itertools.repeat(None, rng.randrange(1, 80)):
            yield rng.random() < probabilities[0], rng.random() < probabilities[1]
