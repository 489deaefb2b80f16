"""Drawing a fixed number of queries from the eligible ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark_recipes.dish_bench.build.draws import shuffled
from earmark_recipes.dish_bench.schema.options import Quotas
from earmark_recipes.dish_bench.schema.rows import Answer, Query, Scene, TaskId
from earmark_schemas.errors import InputError


@dataclass(frozen=True, slots=True)
class Ask:
    """A query with its answer. It becomes one question for each view that can ask it."""

    scene: Scene
    task_id: TaskId
    query: Query
    answer: Answer
    source_ids: tuple[str, ...] = ()
    reference_robot_id: str | None = None

    @property
    def identity(self) -> list[object]:
        """All that the public knows of it."""
        query = self.query.model_dump(mode="json")
        return [self.scene.scene_id, self.task_id, self.reference_robot_id, query]

    @property
    def questions(self) -> int:
        robots = len(self.scene.robots)
        return 1 << robots - 1 if self.reference_robot_id else (1 << robots) - 1


def draw(
    eligible: Sequence[Ask], name: str, quotas: Quotas, seed: int, default: int | None = None
) -> list[Ask]:
    """Meet the quota `name`; without one, take `default` queries or all. No guard gives way."""
    quota = getattr(quotas, name)
    if quota is None and default is None:
        return list(eligible)
    ordered = shuffled(eligible, seed, name, lambda ask: ask.identity)
    if quota is None:
        return ordered[:default]
    chosen = []
    for robots, wanted in enumerate(quota, 2):
        found = [ask for ask in ordered if len(ask.scene.robots) == robots]
        if len(found) < wanted:
            raise InputError(
                f"dish-bench.quotas.{name} asks for {wanted:,} queries in scenes with {robots} "
                f"robots, but only {len(found):,} meet the guards. Lower it, set it to null, or "
                "add scenes"
            )
        chosen += found[:wanted]
    return chosen
