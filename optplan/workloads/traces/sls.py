"""The SLS format of YARN's load simulator: an object for each job, with its containers, and one for the cluster."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from optplan.core.errors import InputError
from optplan.core.fields import MAX_NUMBER, Name
from optplan.core.problem import Interpreter, Stage
from optplan.workloads.generator import MOST_JOBS
from optplan.workloads.traces.simulator import CONTAINER, cluster, interpreter_of
from optplan.workloads.traces.trace import Job, Trace

# Like the simulator, this takes a number in quotes.
_Whole = Annotated[int, Field(ge=0, le=MAX_NUMBER)]


class _Task(BaseModel):
    kind: str = Field("map", alias="container.type")
    count: _Whole = 1
    start: _Whole | None = Field(None, alias="container.start.ms")
    end: _Whole | None = Field(None, alias="container.end.ms")
    duration: _Whole | None = Field(None, validation_alias=AliasChoices("container.duration.ms", "duration.ms"))
    memory: _Whole = Field(CONTAINER["memory"], alias="container.memory-mb")
    vcores: _Whole = Field(CONTAINER["vcores"], alias="container.vcores")

    @property
    def length(self) -> int:
        return self.duration or (0 if self.start is None or self.end is None else self.end - self.start)


class _Job(BaseModel):
    id: Name | None = Field(None, alias="job.id")
    kind: str = Field("mapreduce", alias="am.type")
    user: Name | None = Field(None, alias="job.user")
    count: _Whole = Field(1, alias="job.count")
    start: _Whole = Field(alias="job.start.ms")
    tasks: list[_Task] = Field(alias="job.tasks")


class _Cluster(BaseModel):
    nodes: _Whole = Field(alias="num.nodes")


def read_sls(path: str, entries: list[Any]) -> Trace:
    trace = Trace()
    for number, entry in enumerate(entries, 1):
        try:
            if isinstance(entry, dict) and "num.nodes" in entry:
                trace.capacity = cluster(_Cluster.model_validate(entry).nodes)
                continue
            described = _Job.model_validate(entry)
        except ValidationError as error:
            keys = [key for key in error.errors()[0]["loc"] if isinstance(key, str)]
            trace.add(f"no valid {keys[-1]}" if keys else "not a JSON object")
            continue
        if len(trace.jobs) + described.count > MOST_JOBS:
            raise InputError(f"{path}: it describes more than {MOST_JOBS:,} jobs")
        job = _job(described, f"job{number}")
        if isinstance(job, str) or described.count <= 1:
            trace.add(job)
        else:
            trace.jobs += [replace(job, id=f"{job.id}-{copy}") for copy in range(1, described.count + 1)]
    return trace


def _job(job: _Job, default_id: str) -> Job | str:
    """A stage for each type of container, with reduces last."""
    tasks = [task for task in job.tasks if task.count]
    if not tasks:
        return "no tasks"
    if any(task.length <= 0 for task in tasks):
        return "a task without a duration"
    kinds: dict[str, list[_Task]] = {}
    for task in sorted(tasks, key=lambda task: task.kind == "reduce"):
        kinds.setdefault(task.kind, []).append(task)
    stages = tuple(map(_envelope, kinds.values()))
    return Job(job.id or default_id, job.start, stages, interpreter_of(job.kind, Interpreter.ORDER), job.user)


def _envelope(tasks: list[_Task]) -> Stage:
    """Independent containers, each as large as the largest task and as long as the longest."""
    capability = {"memory": max(task.memory for task in tasks), "vcores": max(task.vcores for task in tasks)}
    return Stage(capability, sum(task.count for task in tasks), 1, max(task.length for task in tasks))
