"""A question and its answer in one line each. The stored prompt runs to a dozen."""

from earmark_audit.page.parts import Question
from earmark_recipes.dish_bench.schema.rows import DIRECTIONAL_TASKS, Answer, Gold, Input, Query


def worded(question: Input, gold: Gold) -> Question:
    directional = question.task_id in DIRECTIONAL_TASKS
    return Question(
        question.task_id, _asked(question.query, directional), _told(gold.answer, directional)
    )


def _asked(query: Query, directional: bool) -> str:
    match query:
        case Query(source_count=int(count)):
            return f"Azimuth and elevation of every source ({count})?"
        case Query(azimuth_sector_deg=(low, high)):
            return f"How far is the human between {low}° and {high}°?"
        case Query(transcript=str(text)) if directional:
            return f"From which direction is this said? “{text}”"
        case Query(transcript=str(text)):
            return f"Where is this said? “{text}”"
        case Query(doa_deg=(azimuth, elevation)):
            return f"What is said from {_told((azimuth, elevation), True)}?"
        case Query(human_source_count=int(count)):
            return f"Position (x, y, z) of every human ({count})?"
        case Query(wake_phrase=str(phrase)):
            return f"What does the human say who starts with “{phrase}”?"
    if query.region is None:
        raise ValueError("a query is empty")
    low_m, high_m = (_told(corner, False) for corner in (query.region.min_m, query.region.max_m))
    return f"What is said in the box from {low_m} to {high_m}?"


def _told(answer: Answer, directional: bool) -> str:
    if isinstance(answer, str):
        return f"“{answer}”" if answer else "Nothing: no single human matches."
    if not isinstance(answer, tuple):
        return f"{answer:.2f} m"
    if points := [_told(point, directional) for point in answer if isinstance(point, tuple)]:
        return "; ".join(points)
    if directional:
        return "(" + ", ".join(f"{angle:.0f}°" for angle in answer) + ")"
    return "(" + ", ".join(f"{metres:.1f}" for metres in answer) + ") m"
