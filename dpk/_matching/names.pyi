def name_fragments(
    labels: list[str],
    kinds: list[int],
    firsts: list[int],
    seconds: list[int],
    wanted: list[int],
    unit: str,
) -> list[str]: ...
