import pytest

from gnnswap.errors import InputError
from gnnswap.options import Option, TrainSize, parse_numbers, parse_pairs


def test_seeds():
    assert parse_numbers("0-2, 7,1") == (0, 1, 2, 7)


@pytest.mark.parametrize("text", ["", "3-1", "-1", "a", "1.5", "0-99999999", "99999999999"])
def test_bad_seeds(text):
    with pytest.raises(InputError, match="seeds"):
        parse_numbers(text)


@pytest.mark.parametrize(("text", "value"), [("78", 78), ("0.01", 0.01), ("1%", 0.01), ("1.0", 1.0)])
def test_train_size_is_a_count_or_a_fraction(text, value):
    parsed = TrainSize().parse(text)
    assert (parsed, type(parsed)) == (value, type(value))


@pytest.mark.parametrize(
    ("option", "text"),
    [
        (TrainSize(), "1"),
        (TrainSize(), "2.5"),
        (TrainSize(), "nan"),
        (Option("n", 1, minimum=1), "0"),
        (Option("n", 1), "1.5"),
        (Option("lr", 0.1), "inf"),
        (Option("flag", False), "maybe"),
        (Option("edges", "host", choices=("host", "both")), "bth"),
    ],
)
def test_bad_values_name_the_option(option, text):
    with pytest.raises(InputError, match=option.name):
        option.parse(text)


def test_an_option_given_twice_must_agree():
    assert parse_pairs(["Weight-Decay=1", "weight_decay=1"]) == {"weight_decay": "1"}
    with pytest.raises(InputError, match="twice"):
        parse_pairs(["lr=1", "lr=2"])
