"""Moving the counting of a change to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

lazy from distributed import Client

from alm.api.changing import Plan
from alm.store.intake import Intake
lazy from alm.ngrams.cluster import ClusterCounter

type Scheduler = str | Client | None


@contextmanager
def counting_on(scheduler: Scheduler, plan: Plan) -> Iterator[Plan]:
    """The same plan, with its text counted by the scheduler's workers if there is one.

    The cluster is checked here, before the store is locked.
    """
    if scheduler is None:
        yield plan
        return
    # It refuses to load without Dask, and a lazy import would add its own note to that message.
    from alm.runtime.workers import connected

    with connected(scheduler) as cluster:

        def on_cluster(intake: Intake) -> None:
            intake.counter = ClusterCounter(cluster, intake.settings, intake.order)
            plan(intake)

        yield on_cluster
