from liteseal.sim.jobs.eta import EtaEstimator


def test_eta_is_constant_with_exact_weights():
    """Two processors, at ten seconds for a unit: the jobs end at 90, 60, 110, 110 and 120."""
    estimator = EtaEstimator(dict(enumerate([9, 6, 5, 2, 1])), concurrency=2)
    assert estimator.estimate_remaining_seconds(30) is None
    for finished, now in ([1], 60), ([], 75), ([0], 90), ([2, 3], 110), ([4], 120):
        estimator.record_finished(finished, now)
        assert now + estimator.estimate_remaining_seconds(now) == 120


def test_cluster_eta_uses_finished_weight():
    estimator = EtaEstimator({0: 3, 1: 1, 2: 4}, concurrency=None)
    estimator.record_finished([1, 0], 20)
    assert estimator.estimate_remaining_seconds(25) == 15
