import deeplinear as dl


def test_a_named_attribute_may_be_given_by_its_size():
    assert len(dl.lexicon.random_language({"shape": 3, "colour": ["red", "blue"]})) == 6
