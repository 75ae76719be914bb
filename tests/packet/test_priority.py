import re

from satchel.records.packet import MINIMIZE, Choice
from support import details


def prose(name, sections):
    return "".join(
        f"## {name} part {n}\n\n{f'The {name} text number {n} goes on. ' * 8}\n\n"
        for n in range(sections)
    )


def functions(count, name="step"):
    return "".join(
        f"def {name}_{n}(value):\n{f'    value = value + {n}  # a line of work{chr(10)}' * 6}\n\n"
        for n in range(count)
    )


def test_lower_tiers_leave_first_as_the_budget_shrinks(folder):
    folder.card("T-0", f"## Outcome\n{'It returns cents. ' * 20}", status="done")
    folder.write(
        {
            ".satchel/notes/ruling.md": f"---\nkind: decision\n---\n{prose('ruling', 1)}",
            ".satchel/notes/aside.md": prose("aside", 1),
            "a.py": functions(1),
        }
    )
    folder.card("T-1", depends_on=["T-0"], notes=["aside", "ruling"], files=["a.py"])
    order = ["T-0", ".satchel/notes/ruling.md", ".satchel/notes/aside.md", "a.py"]
    seen = set()
    for budget in range(600, 3000, 100):
        got = details(folder.pack(budget=budget))
        whole = [ref for ref in order if got[ref] == "whole"]
        # A smaller item may use a gap that a higher one cannot, but never takes that one's place.
        assert whole == order[: len(whole)] or len(whole) == 1
        seen.add(len(whole))
    assert seen == {0, 1, 2, 3, 4}


def test_one_long_note_does_not_starve_the_code_below_it(folder):
    folder.write({"spec.md": prose("spec", 60), "a.py": functions(2)})
    folder.card("T-1", notes=["spec.md"], files=["a.py"])
    packet = folder.pack(budget=4000)
    assert details(packet) == {"T-1": "whole", "spec.md": "excerpt", "a.py": "whole"}
    assert packet.used > 3400


def test_an_item_steps_down_through_the_details(folder):
    body = "    value = 'a long line that cannot be cut in two " + "x" * 900 + "'\n"
    folder.write({"a.py": "".join(f"def f{n}():\n{body * 2}" for n in range(3))})
    folder.card("T-1", files=["a.py"])
    seen = [
        details(folder.pack(budget=budget))["a.py"]
        for budget in [*range(9000, 1500, -500), *range(1500, 380, -40)]
    ]
    ranks = [("whole", "excerpt", "outline", "pointer", "omitted").index(each) for each in seen]
    assert ranks == sorted(ranks)
    assert {"whole", "excerpt", "pointer"} <= set(seen)


def test_cuts_fall_between_functions_and_their_refs_show_the_rest(folder):
    source = functions(30)
    folder.write({"a.py": source}).card("T-1", files=["a.py"])
    text = folder.pack(budget=3000).text
    quoted = re.search(r"```py\n(.*)```", text, re.DOTALL)[1]
    assert quoted.count("# a line of work") == 6 * quoted.count("def ")
    mended = re.sub(r"\[cut: (.*)\]\n", lambda cut: folder.run("show", cut[1]).stdout, quoted)
    assert mended == source


def test_a_body_is_whole_to_4000_characters_and_cut_past_that(folder):
    criteria = "## Acceptance criteria\n- [ ] the last word\n## Constraints\n- keep the API\n"
    folder.card("T-1", prose("short", 13) + criteria).card("T-2", prose("long", 40) + criteria)
    assert details(folder.pack("T-1", 6000))["T-1"] == "whole"
    packet = folder.pack("T-2", 6000)
    assert details(packet)["T-2"] == "excerpt"
    assert "[cut: rest in T-2]" in packet.text
    assert "the last word" in packet.text
    assert "keep the API" in packet.text
    assert 2700 < packet.items[0].cost < 4300


def test_a_body_on_one_line_can_still_be_cut(folder):
    folder.card("T-1", "This sentence is one of many. " * 500)
    assert 50 < folder.pack(budget=4000).text.count("one of many.") < 140


def test_a_pin_pushes_out_declared_items_and_steps_down_if_too_large(folder):
    folder.write(
        {"a.py": functions(6), "b.py": functions(6, "other"), "c.py": functions(90, "big")}
    )
    folder.card("T-1", files=["a.py"])
    assert details(folder.pack(budget=2600))["a.py"] == "whole"
    got = details(folder.pack(budget=2600, add=["b.py"]))
    assert (got["b.py"], got["a.py"] == "whole") == ("whole", False)
    assert details(folder.pack(budget=2600, add=["c.py"]))["c.py"] == "excerpt"


def test_a_detail_set_by_hand_is_kept(folder):
    folder.write({"a.py": functions(20)}).card("T-1", files=["a.py"])
    for detail in ("excerpt", "outline", "pointer"):
        assert details(folder.pack(choices=(Choice("a.py", detail),)))["a.py"] == detail
    assert "\n10: def step_1(value):\n" in folder.pack(choices=(Choice("a.py", "outline"),)).text


def test_lines_are_never_quoted_twice_and_a_dropped_symbol_is_cut_out(folder):
    folder.write({"a.py": functions(3), "copy.py": functions(3)})
    folder.card("T-1", files=["a.py", "a.py::step_1", "copy.py"])
    assert folder.pack().text.count("def step_1(") == 1
    text = folder.pack(drop=["a.py::step_2"]).text
    assert "def step_0(" in text
    assert "def step_2(" not in text
    assert "Dropped by hand: a.py::step_2" in text


def test_the_principle_is_named_only_when_material_was_filtered(folder):
    folder.write({"a.py": functions(12)}).card("T-1", files=["a.py"]).card("T-2")
    roomy, tight = folder.pack(), folder.pack(budget=1500)
    assert MINIMIZE not in roomy.text
    assert roomy.principles == ()
    assert MINIMIZE in tight.text
    assert tight.principles == (MINIMIZE,)


def test_a_fence_left_open_does_not_hide_the_criteria(folder):
    folder.card("T-1", f"```\n{prose('long', 40)}## Acceptance criteria\n- the last word\n")
    assert "the last word" in folder.pack(budget=2000).text


def test_every_link_is_at_least_named_before_a_guess_gets_room(repo):
    notes = {f"n{n}.md": prose(f"note{n}", 9) for n in range(3)}
    files = {f"f{n}.txt": prose(f"file{n}", 9) for n in range(2)}
    repo.write({**notes, **files, "guess.py": functions(9, "truncate_cents")})
    repo.card("T-1", "Change how we truncate cents.", notes=[*notes], files=[*files])
    for budget in range(2000, 5000, 500):
        got = details(repo.pack(budget=budget, infer=True))
        assert "omitted" not in [got[ref] for ref in (*notes, *files)]
    assert any(ref.startswith("guess.py") and got[ref] == "whole" for ref in got)
