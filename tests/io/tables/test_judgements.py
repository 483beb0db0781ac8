"""People's files, in the layouts in which they are kept."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import deeplinear as dl
from deeplinear.io.judgements import read_judgements

NAMES = ["cat", "cow", "dog", "sea lion", "yak"]
DATA = dl.Dataset(
    targets=np.eye(5), item_names=NAMES, categories={"kind": ["pet", "", "pet", "", ""]}
)
SQUARE = pd.DataFrame(np.add.outer(2.0 ** np.arange(5), 2.0 ** np.arange(5)), NAMES, NAMES)
PAIRS = pd.DataFrame(
    [(a, b, SQUARE.loc[a, b]) for a, b in itertools.combinations(NAMES, 2)],
    columns=["word1", "word2", "sim"],
)
RATINGS = pd.DataFrame({"word": NAMES, "rating": [5.0, 1, 4, 2, 3]})


def by_rater(table, column):
    parts = [table.assign(subject=n, **{column: table[column] + d}) for n, d in enumerate((-1, 1))]
    return pd.concat(parts).sample(frac=1, random_state=0)


def read(tmp_path, text, kind, **options):
    path = tmp_path / "people.csv"
    path.write_text(text, encoding="utf-8")
    return read_judgements(path, kind, DATA, **options)


SIMILARITIES = {
    "square": SQUARE.to_csv(),
    "rows in another order": SQUARE[::-1].to_csv(),
    "no row names": SQUARE.to_csv(index=False),
    "no headings": SQUARE.to_csv(header=False),
    "headings that only count": SQUARE.set_axis([f"V{n}" for n in range(5)], axis=1).to_csv(),
    "no names": SQUARE.to_csv(header=False, index=False),
    "a vector": PAIRS["sim"].to_csv(header=False, index=False),
    "with labels": SQUARE.assign(kind="beast").rename_axis("item").reset_index().to_csv(),
    "triangle without a diagonal": SQUARE.where(np.tri(5, k=-1) > 0).iloc[1:, :-1].to_csv(),
    "blank triangle": SQUARE.where(np.tri(5, dtype=bool)).to_csv(),
    "zero triangle": (SQUARE * np.tri(5)).to_csv(),
    "from R": SQUARE.rename(columns={"sea lion": "sea.lion"}).to_csv(sep=";", decimal=","),
    "pairs": PAIRS.to_csv(index=False),
    "numbered pairs": PAIRS.assign(sd=1.5).to_csv(),
    "pairs without a header": PAIRS.to_csv(index=False, header=False, sep="\t"),
    "by rater": by_rater(PAIRS, "sim").to_csv(index=False).upper(),
    "both orders": SQUARE.stack().rename_axis(["a", "b"]).rename("value").to_csv(),
}


@pytest.mark.parametrize("layout", SIMILARITIES)
def test_similarities(tmp_path, layout):
    found = read(tmp_path, SIMILARITIES[layout], "similarity")
    (part,) = found.parts
    assert part.cases == [((a,), b) for a, b in itertools.combinations(NAMES, 2)]
    assert part.values.tolist() == PAIRS["sim"].tolist()
    assert not found.unmatched


def test_distances_are_reversed_with_a_note(tmp_path):
    square = (SQUARE * (1 - np.eye(5))).to_csv()
    for text in (square, PAIRS.rename(columns={"sim": "distance"}).to_csv(index=False)):
        found = read(tmp_path, text, "similarity")
        assert found.parts[0].values.tolist() == (-PAIRS["sim"]).tolist()
        assert "read as distances" in found.notes[-1]
        assert read(tmp_path, text, "similarity", reverse=False).parts[0].values.min() > 0


def test_some_items_against_others(tmp_path):
    (part,) = read(tmp_path, SQUARE.iloc[3:, :3].to_csv(), "similarity").parts
    assert len(part.cases) == 6
    assert part.values.tolist() == [SQUARE.loc[one, other] for (one,), other in part.cases]


def test_a_lone_zero_in_the_other_triangle_is_a_judgement(tmp_path):
    square = SQUARE.where(np.tri(5) > 0)
    square.loc["cat", "cow"], square.loc["cow", "cat"] = 0, np.nan
    (part,) = read(tmp_path, square.to_csv(), "similarity").parts
    assert part.values.tolist() == [0, *PAIRS["sim"][1:]]


def test_a_matlab_rdm_is_read_as_by_matrix(tmp_path):
    path, distances = tmp_path / "rdms.mat", (SQUARE * (1 - np.eye(5))).iloc[::-1, ::-1]
    names = np.array(distances.index, dtype=object)
    savemat(path, {"first": distances.to_numpy(), "second": np.ones((5, 5)), "names": names})
    with pytest.raises(dl.InputError, match=r"first .* Choose with `against_variable`"):
        dl.semantics.score(DATA, path, "similarity")
    found = dl.semantics.score(DATA, path, "similarity", against_variable="first", samples=20)
    assert found.predictions["people"].tolist() == (-PAIRS["sim"]).tolist()


def test_a_note_on_sheets_names_the_option_that_reaches_the_file(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "people.xlsx") as book:
        RATINGS.to_excel(book, sheet_name="pilot", index=False)
        RATINGS.assign(rating=RATINGS["rating"] * 2).to_excel(book, sheet_name="main", index=False)
    assert "give `against_sheet`" in read_judgements(path, "typicality", DATA).notes[0]
    found = dl.semantics.score(DATA, path, "typicality", against_sheet="main", samples=20)
    assert found.predictions["people"].tolist() == (2 * RATINGS["rating"]).tolist()


WIDE = pd.DataFrame({"s1": RATINGS["rating"] - 1, "s2": RATINGS["rating"] + 1}).set_axis(NAMES)
SINGLES = {
    "plain": RATINGS.to_csv(index=False),
    "with other columns": RATINGS.assign(rating_sd=2, known=90, pos="noun").to_csv(),
    "long by rater": by_rater(RATINGS, "rating").to_csv(index=False),
    "a column for each rater": WIDE.assign(s3=np.nan).rename_axis("item").to_csv(),
    "a row for each rater": WIDE.T.rename_axis("participant").to_csv(),
    "a row for each numbered rater": WIDE.T.assign(participant=[1, 2]).to_csv(index=False),
}


@pytest.mark.parametrize("kind", ["typicality", "acquisition"])
@pytest.mark.parametrize("layout", SINGLES)
def test_ratings(tmp_path, layout, kind):
    found = read(tmp_path, SINGLES[layout], kind)
    assert found.parts[0].values.tolist() == RATINGS["rating"].tolist()
    assert not found.unmatched


def test_unmatched_names_and_categories(tmp_path):
    rows = [RATINGS.assign(category="big"), RATINGS.replace("yak", "yack").assign(category="odd")]
    text = pd.concat([*rows, RATINGS[:2].assign(category="tiny")]).to_csv(index=False)
    found = read(tmp_path, text, "typicality")
    assert [(p.category, len(p.values)) for p in found.parts] == [("big", 5), ("odd", 4)]
    assert found.unmatched == {"yack": "yak"}
    assert "'tiny'" in found.notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        'premises,conclusion,strength\ncat,{0},1\ndog;cat,{0},2\n"cow, yak",{0},3\nyak,{0},4\n',
        "Premise1,Premise2,Conclusion,p\ncat,,{0},1\ndog,cat,{0},2\ncow,yak,{0},3\nyak,NA,{0},4\n",
    ],
)
@pytest.mark.parametrize(
    ("end", "rows"), [("Sea Lion", [3]), ("all", [0, 1, 2, 3, 4]), ("all pets", [0, 2])]
)
def test_arguments(tmp_path, text, end, rows):
    (part,) = read(tmp_path, text.format(end), "induction").parts
    assert [first for first, _ in part.cases] == [
        ("cat",),
        ("cat", "dog"),
        ("cow", "yak"),
        ("yak",),
    ]
    assert part.values.tolist() == [1, 2, 3, 4]
    assert (part.rows[part.cases[0][1]].tolist(), part.general) == (rows, len(rows) > 1)


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("word,x,y\ncat,1,2\ncow,2,1\ndog,3,3\nyak,4,4\n", "typicality", "Say with `rating`"),
        ("word,rating\nwug,1\ndax,2\n", "typicality", "no column of the table's items"),
        ("word,rating\ncat,1\ncow,2\n", "typicality", "it has 2"),
        ("word,rating\ncat,1\ncow,1\ndog,1\nyak,1\n", "typicality", "ratings are equal"),
        ("word,rating\ncat,1\ncow,high\ndog,3\nyak,4\n", "typicality", "line 3"),
        (SINGLES["plain"], "similarity", "nor two columns"),
        (SINGLES["plain"], "induction", "headed 'premises'"),
        (SQUARE.to_csv(), "typicality", "both sides"),
        (SQUARE.iloc[1:, 1:].to_csv(header=False, index=False), "similarity", "without naming"),
    ],
)
def test_bad_files(tmp_path, text, kind, message):
    with pytest.raises(dl.InputError, match=message):
        read(tmp_path, text, kind)


def test_a_conclusion_may_name_the_files_own_category(tmp_path):
    rows = [f"Beasts,\"['{name}']\",beasts,{n}" for n, name in enumerate(NAMES)]
    text = "\n".join(["domain,premises,conclusion,rating", *rows])
    (part,) = read(tmp_path, text, "induction").parts
    assert (part.category, len(part.rows["beasts"])) == ("Beasts general", 5)


def test_a_conclusion_that_is_no_label_says_how_to_name_a_category(tmp_path):
    rows = [f"{name},{end},{n}" for n, name in enumerate(NAMES) for end in ("yak", "mammals")]
    found = read(tmp_path, "\n".join(["premises,conclusion,rating", *rows]), "induction")
    assert list(found.unmatched) == ["mammals"]
    assert "is written 'all'" in found.notes[-1]


def test_a_name_or_category_in_several_spellings_is_one(tmp_path):
    shouted = RATINGS.assign(word=RATINGS["word"].str.upper(), category="Beast.", rating=7)
    text = pd.concat([RATINGS.assign(category="beast"), shouted]).to_csv(index=False)
    (part,) = read(tmp_path, text, "typicality").parts
    assert part.values.tolist() == ((RATINGS["rating"] + 7) / 2).tolist()


def test_files_about_other_items_are_left_out_but_faulty_ones_are_not():
    foreign = RATINGS.assign(word=list("vwxyz"))
    reading = read_judgements({"ours": RATINGS, "fish": foreign}, "typicality", DATA)
    assert [part.source for part in reading.parts] == ["ours"] and not reading.unmatched
    assert "too few of the table's items were left out: 'fish'" in reading.notes[-1]
    few = pd.concat([RATINGS[:2], RATINGS[:1].assign(word="yack")])
    thin = read_judgements({"ours": RATINGS, "few": few}, "typicality", DATA)
    assert list(thin.unmatched) == ["yack"]
    assert len(thin.parts) == 1 and "left out: 'few'" in thin.notes[-1]
    with pytest.raises(dl.InputError, match="it has 2"):
        read_judgements({"few": RATINGS[:2]}, "typicality", DATA)
    with pytest.raises(dl.InputError, match="all its ratings are equal"):
        read_judgements({"ours": RATINGS, "flat": RATINGS.assign(rating=1)}, "typicality", DATA)
