from tests.running import cli


def test_help_lists_the_label_formats_and_loads_no_part_of_the_pipeline(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = cli("analyze", "--help")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "audacity,vtt,dcase,csv,ffmetadata,cue" in done.stdout
    assert "streamscene.cli.parser" in imported
    assert not imported & {"numpy", "msgspec", "streamscene.config", "streamscene.outputs"}
