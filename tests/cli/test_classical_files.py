import json

from tests.cli.test_classical import classical, write_panel


def test_an_encoding_is_named_and_a_files_name_asks_for_semicolons(tmp_path):
    panel = write_panel(tmp_path / "pilot")
    table = panel / "assessments.csv"
    table.write_bytes(table.read_text().replace("[bold]b", "Łoś").encode("cp1250"))
    assert "Windows-1252" in json.loads(classical(panel, "--json"))["studies"][0]["file_notes"][0]
    assert "Łoś" in classical(panel, "--encoding", "cp1250", "--quantiles", tmp_path / "q.semicolon.csv")
    assert ";0,05;" in (tmp_path / "q.semicolon.csv").read_text("utf-8")
