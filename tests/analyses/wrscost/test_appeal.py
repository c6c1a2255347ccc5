import re
import zipfile

import pandas as pd
import pytest

from provstat import InputError


@pytest.fixture
def pack(run, tmp_path):
    def written(data, provider="MD108", **settings):
        result = run(data, packs=tmp_path, packs_for=provider, **settings)
        (path,) = tmp_path.iterdir()
        return result, path

    return written


def sheet(path, name, first):
    cells = pd.read_excel(path, name, header=None, engine="openpyxl")
    top = cells.index[cells[0] == first][0]
    return cells[top + 1 :].set_axis(cells.loc[top], axis=1)


def text(path):
    if path.suffix == ".html":
        return path.read_text("utf-8")
    with zipfile.ZipFile(path) as parts:
        return "".join(parts.read(name).decode() for name in parts.namelist())


def test_a_pack_adds_up_to_the_providers_result(pack, claims):
    own = claims.index[claims["Physician"] == "MD108"]
    claims.loc[[own[0], claims.index.difference(own)[0]], "Cost"] = -5
    result, path = pack(claims)
    row = result.providers.loc["MD108"]

    drivers = sheet(path, "Drivers", "Treatment set").set_index("Treatment set")
    added = ["Episodes", "Points above 50", "Cost", "Cost above expected"]
    expected = [row["episodes"], row["mean_percentile"] - 50, row["cost"], row["cost_difference"]]
    assert list(drivers.drop("Total")[added].sum()) == pytest.approx(expected)
    assert list(drivers.loc["Total", added]) == pytest.approx(expected)
    episodes = sheet(path, "Episodes", "Row")
    assert sorted(episodes["Row"]) == list(own[1:])
    assert episodes["Cost percentile"].mean() == pytest.approx(row["mean_percentile"])
    left_out = sheet(path, "Left out", "Row")
    assert left_out[["Row", "Reason"]].to_numpy().tolist() == [
        [own[0], "A negative cost in 'Cost'"]
    ]


@pytest.mark.parametrize(
    "settings",
    [{}, {"pack_format": "html"}, {"hide_below": 5}, {"by": "Year"}, {"period": "Year"}],
    ids=str,
)
def test_a_pack_holds_no_other_provider_or_patient(pack, claims, settings):
    claims["Name"] = "Dr " + claims["Physician"].str.replace("MD", "Name")
    result, path = pack(claims, "Dr Name108", label="Name", highlight="MD101", **settings)
    written = text(path)
    assert set(re.findall(r"(?:MD|Name)(1\d\d)", written)) == {"108"}
    own = set(claims.loc[claims["Physician"] == "MD108", "Patient"])
    patients = set(re.findall(r"\bP\d{4}\b", written))
    assert patients <= own
    assert bool(patients) == ("hide_below" not in settings)
    others = result.comparisons.query("provider != 'MD108'")["estimate"].dropna()
    assert [x for x in others if len(str(x)) > 9 and str(x)[:9] in written] == []


@pytest.mark.parametrize("rivals", [["MD101"] * 40, ["MD101"] * 38 + ["MD102", "MD103"]])
def test_a_rivals_costs_cannot_be_worked_out_from_a_shared_set(pack, claims, rivals):
    rare = {"Condition": "Transplant", "Severity": 1, "Cost": range(9000, 9060)}
    rare = pd.DataFrame({"Physician": ["MD108"] * 20 + rivals, **rare})
    result, path = pack(pd.concat([claims, rare], ignore_index=True))
    drivers = sheet(path, "Drivers", "Treatment set").set_index("Treatment set")
    assert not drivers.index.str.contains("Transplant").any()
    assert drivers.loc["2 sets together", "Episodes"] > 20
    total = result.providers.loc["MD108", "expected_cost"]
    assert drivers.drop("Total")["Expected cost"].sum() == pytest.approx(total)
    episodes = sheet(path, "Episodes", "Row")
    blank = episodes[["Cost percentile", "Episodes in its set"]].isna().all(axis=1)
    assert list(blank) == list(episodes["Treatment set"].str.contains("Transplant"))


def test_one_of_two_providers_is_shown_no_expected_cost(pack, claims):
    two = claims[claims["Physician"].isin(["MD101", "MD108"])]
    assert "Expected cost" not in text(pack(two, min_set_size=5)[1])


def test_a_provider_that_is_not_rated_is_told_why(pack, claims):
    assert "You were not rated. Too few episodes" in text(pack(claims, "MD130")[1])


def test_a_provider_with_no_usable_episode_gets_its_exclusions(pack, claims):
    claims.loc[own := claims["Physician"] == "MD108", "Cost"] = None
    book = pack(claims)[1]
    assert len(sheet(book, "Left out", "Row")) == own.sum()
    assert "All your episodes were left out, or you had none" in text(book)


def test_a_pack_needs_a_known_provider_and_a_folder(run, pack, claims):
    with pytest.raises(InputError, match="`packs_for` names 'MD999'"):
        pack(claims, "MD999")
    with pytest.raises(InputError, match="`packs` must be the name of a folder"):
        run(claims, packs_for="MD108")


def test_claim_lines_are_listed_as_whole_episodes_without_who_else_billed(pack, claims):
    own = claims.assign(Episode=[f"E{each}" for each in claims.index])
    other = own.assign(Physician="RADIOLOGIST", Cost=own["Cost"] / 2, Patient=None)
    _, path = pack(pd.concat([other, own], ignore_index=True), episode="Episode")
    listed = sheet(path, "Episodes", "First row").set_index("Episode")
    expected = own.set_index("Episode").loc[listed.index]
    assert len(listed) == (claims["Physician"] == "MD108").sum()
    assert list(listed["Cost"]) == pytest.approx(list(1.5 * expected["Cost"]))
    assert list(listed["Patient"]) == list(expected["Patient"])
    assert "RADIOLOGIST" not in text(path)
