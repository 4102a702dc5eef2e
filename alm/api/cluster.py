"""Moving the counting of a change to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

from alm.api.changing import Plan
from alm.store.intake import Intake

if TYPE_CHECKING:
    from distributed import Client

Scheduler: TypeAlias = "str | Client | None"


@contextmanager
def counting_on(scheduler: Scheduler, plan: Plan) -> Iterator[Plan]:
    """The same plan, with its text counted by the scheduler's workers if there is one.

    The cluster is checked here, before the store is locked.
    """
    if scheduler is None:
        yield plan
        return
    from alm.ngrams.cluster import ClusterCounter
    from alm.runtime.workers import connected

    with connected(scheduler) as cluster:

        def on_cluster(intake: Intake) -> None:
            intake.counter = ClusterCounter(cluster, intake.settings, intake.order)
            plan(intake)

        yield on_cluster
