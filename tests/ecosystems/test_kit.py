from autofix.ecosystems.kit.results import unique_names


def test_repeated_names_are_numbered_without_taking_another_tests_name():
    assert unique_names(["a", "b", "a", "a"]) == ["a", "b", "a #2", "a #3"]
    assert len(set(unique_names(["a #2", "a", "a", "a #2"]))) == 4
