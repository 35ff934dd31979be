"""The units that a table gives are those of its numbers."""

import pytest

from physverify import read_table

SPEC = """
checks:
  - kind: card
    name: estimators
    card: free-energy-estimators
    methods: {{file: dg.csv, columns: {{free_energy_difference: "{column}"}}}}
"""


@pytest.mark.parametrize(("unit", "code"), [("kJ/mol", 0), ("kcal/mol", 1)])
@pytest.mark.parametrize("header", ["dG ({})", "dG[{}]", "dG\n,{}"])
def test_methods_are_compared_in_the_card_s_unit(project, header, unit, code):
    header = header.format(unit)
    project.write("dg.csv", f"method,{header}\nTI,-6.3\nBAR,-6.2\nMBAR,-4.8\n")
    project.write("verify_dg.yaml", SPEC.format(column=header.partition("\n")[0]))
    run = project.run()
    assert (run.code, "not on the card" in run.out) == (code, False)


def test_an_argument_or_an_index_in_a_name_is_no_unit_and_a_compound_no_number(tmp_path):
    (path := tmp_path / "t.csv").write_text("salt,E (eV),g(s),u[1]\nNaN3,1,2,3\nInF3,4,5,6\n")
    table = read_table(path)
    assert (table.units, list(table["salt"])) == ({"E (eV)": "eV"}, ["NaN3", "InF3"])
