import pandas as pd
import pytest

import vecmill
from vecmill.errors import InputError

BASKETS = [["oat milk", "Rye Bread", "SKU-1"], ["SKU-1"], ["oat milk", "jam, plum"]] * 9


def rows(separator, width=0):
    def cell(item):
        return f'"{item}"' if separator.strip() in item else item

    return "".join(separator.join([*map(cell, items), *[""] * (width - len(items))]) + "\n" for items in BASKETS)


FILES = {
    "ragged.csv": rows(","),
    "padded.csv": rows(",", 3),
    "typed.txt": rows(", ").replace("\n", "\r\n\r\n"),
    "semicolons.csv": "sep=;\n" + rows(";"),
    "titled.csv": "# Exported: May\nSales,,\n,,\nItem 1,Item 2,Item 3\n" + rows(",", 3),
    "pasted.txt": "```csv\n" + rows(",").replace("oat milk", "oat\xa0milk", 3) + "```\n",
    "tabs": rows("\t"),
    "header.csv": "Item 1,Item 2,Item 3\n" + rows(",", 3),
    "pandas.csv": pd.DataFrame(map(pd.Series, BASKETS)).to_csv(index=False),
    "lists.jsonl": pd.DataFrame({"items": BASKETS}).to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_of_a_basket_in_each_row_gives_its_items_untouched(sequences, write, name):
    assert sequences(write(name, FILES[name]), baskets=True) == BASKETS


def test_strings_and_cells_are_split_the_same_way_and_spaces_part_items_only_if_nothing_else_does(sequences, write):
    strings = rows("|").splitlines()
    assert sequences(strings, baskets=True) == BASKETS
    assert sequences(pd.DataFrame({"id": 1, "items": strings}), column="items", baskets=True) == BASKETS
    vectors = vecmill.train(write("t.txt", "SKU-1 sku.2\n" * 9), baskets=True, dim=16, epochs=1)
    assert vectors.tokenizer("SKU-1 sku.2") == vectors.keys == ["SKU-1", "sku.2"]


def test_a_tokenizer_that_is_asked_for_is_still_used(sequences):
    assert sequences(["#Tea, #Jam"], baskets=True, tokenizer="tweet") == [["#tea", ",", "#jam"]]


def test_an_event_table_is_not_taken_for_baskets_of_two(sequences, write):
    path = write("t.csv", "order,product\n" + "".join(f"{k // 2},item{k % 7}\n" for k in range(50)))
    with pytest.raises(InputError, match=r"columns order, product.*`group_by`"):
        sequences(path, baskets=True)
