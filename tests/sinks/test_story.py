from tests.running import cli


def test_the_demo_tells_its_story_and_ends_with_what_it_found():
    told = " ".join(cli("demo", "--speed", "1000").stdout.split())
    assert told.count("hears ") == 6 and told.count("a new kind") == 3 and told.count("that it knows") == 3
    assert "name scenes in all music 2 0:5" in told and "siren 2 0:4" in told and "smoke_alarm 2 0:4" in told
