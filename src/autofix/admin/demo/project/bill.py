def split(cents: int, people: int) -> list[int]:
    """Each person's share of a bill, in cents."""
    if people < 1:
        raise ValueError("somebody has to pay")
    return [cents // people] * people
