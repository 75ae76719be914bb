import pytest
from hypothesis import given
from hypothesis import strategies as st

from satchel.index import kinds, testing
from satchel.index import parse as parser
from satchel.index.language_registry import BY_SUFFIX
from satchel.index.parse import parse

CASES = {
    "a.py": (
        """
LIMIT: int = 3
try:
    def fast(): ...
except ImportError:
    def slow(): ...
if True:
    FLAG = 1
    class Cart:
        size = 0
        @property
        async def total(self):
            local = 1
""",
        "constant LIMIT, function fast, function slow, constant FLAG, class Cart,"
        " function Cart.total",
    ),
    "a.js": (
        """
const fs = require("fs"), LIMIT = 3;
export const cents = (value) => { const local = 1; };
const Button = memo(function () {
  const onClick = () => {};
});
Money.prototype.add = function () {};
exports.format = function () {};
const api = { get() {}, put: () => {}, size: 1 };
class Cart { onLoad = () => {}; total() {} }
(function () { function hidden() {} })();
export default () => {};
""",
        "constant LIMIT, function cents, function Button, function Button.onClick,"
        " function Money.add, function format, constant api, function api.get, function api.put,"
        " class Cart, function Cart.onLoad, function Cart.total, function hidden, function default",
    ),
    "a.tsx": (
        """
export interface Props { size: number }
export type Id = string;
enum Colour { Red }
export abstract class Shape { abstract area(): number; }
namespace Geo { export function area() {} }
export const Page = ({ size }: Props) => <p>It's {size}</p>;
declare function greet(): void;
""",
        "type Props, type Id, type Colour, class Shape, function Shape.area, class Geo,"
        " function Geo.area, function Page, function greet",
    ),
    "a.go": (
        """package shop
const (
    Low = iota
    High
)
var hook = func() {}
type Cart[T any] struct{}
func (c *Cart[T]) Total() int { return 0 }
func New() {}
""",
        "constant Low, constant High, function hook, type Cart, function Cart.Total, function New",
    ),
    "a.rs": (
        """
const LIMIT: u8 = 3;
struct Cart<T>(T);
impl<T> Display for Cart<T> { fn fmt(&self) {} }
trait Priced { fn price(&self); }
macro_rules! cents { () => {} }
mod other;
mod tests { fn works() {} }
""",
        "constant LIMIT, type Cart, class Cart, function Cart.fmt, class Priced,"
        " function Priced.price, function cents, class tests, function tests.works",
    ),
    "a.c": (
        """
#define LIMIT 3
#define TWICE(x) ((x) * 2)
typedef struct { int size; } cart;
SHOP_BEGIN_DECLS
SHOP_API int cents(double value) { return 0; }
#ifdef FAST
static char *name(void) { return 0; }
#endif
SHOP_API const char *label(void);
""",
        "constant LIMIT, function TWICE, type cart, function cents, function name, function label",
    ),
    "a.cpp": (
        """
namespace shop {
class SHOP_API Cart {
 public:
  int total() const NEEDS_LOCK(mu);
};
template <typename T> T Box<T>::open() { return T(); }
}
TEST(CartTest, Adds) {}
""",
        "class Cart, function Cart.total, function Box.open, function CartTest.Adds",
    ),
    "A.java": (
        """
class Cart {
  static final int LIMIT = 3;
  int size;
  Cart() {}
  enum Kind { A; int rank() { return 0; } }
}
""",
        "class Cart, constant Cart.LIMIT, function Cart.Cart, class Cart.Kind,"
        " function Cart.Kind.rank",
    ),
    "A.cs": (
        """
namespace Shop;
class Cart {
  const int Limit = 3;
  public int Size { get; }
#if FAST
  int Total(Span<int> all) {
#else
  int Total(int[] all) {
#endif
    return 0;
  }
}
enum Kind { A }
""",
        "class Cart, constant Cart.Limit, function Cart.Size, function Cart.Total, type Kind",
    ),
    "a.rb": (
        """
module Shop
  LIMIT = 3
  class Cart
    def self.make; end
    class << self
      def all; end
    end
    private def total; end
  end
end
""",
        "class Shop, constant Shop.LIMIT, class Shop.Cart, function Shop.Cart.make,"
        " function Shop.Cart.all, function Shop.Cart.total",
    ),
    "a.php": (
        """<?php
namespace Shop;
class Cart { const LIMIT = 3; public function total() {} }
if (!function_exists('cents')) { function cents() {} }
""",
        "class Cart, constant Cart.LIMIT, function Cart.total, function cents",
    ),
}


@pytest.mark.parametrize("path", CASES)
def test_each_language_gives_its_definitions(path):
    text, expected = CASES[path]
    assert ", ".join(f"{each.kind} {each.name}" for each in parse(path, text).symbols) == expected


@pytest.mark.parametrize(
    ("path", "text", "span", "signature"),
    [
        (
            "a.py",
            "x  # Trails.\n# Why.\n@cache\ndef f(\n  a,\n):\n  # Inside.\n  pass\n",
            (2, 8),
            (4, 6),
        ),
        ("a.py", "class A:\n    # Why.\n    def f(self):\n        pass\n", (2, 4), (3, 3)),
        ("a.ts", "// Apart.\n\n/** Why. */\nexport const f = () => {\n};\n", (3, 5), (4, 4)),
        ("a.rs", "/// Why.\n#[inline]\nfn f()\n{\n}\n", (1, 5), (3, 3)),
        ("a.go", "package a\n\n// Why.\ntype f struct {\n\tA int\n}\n", (3, 6), (4, 6)),
        ("a.cc", "// Why.\ntemplate <class T>\nvoid f() {\n}\n", (1, 4), (3, 3)),
        ("a.py", "s = 'é\x0c\u2028'\ndef f():\n    pass", (2, 3), (2, 2)),
    ],
)
def test_a_range_takes_in_the_comments_and_decorators_above(path, text, span, signature):
    symbol = parse(path, text).symbols[-1]
    assert ((symbol.start, symbol.end), symbol.signature) == (span, signature)


def test_broken_code_still_gives_what_can_be_read():
    symbols = parse("a.py", "def good():\n    pass\n\ndef bad(:\n").symbols
    assert symbols[0].name == "good"


def test_other_text_gives_nothing():
    assert parse("notes.md", "def f(): pass").symbols == ()


def test_a_file_that_takes_too_long_is_marked_and_not_waited_for(monkeypatch):
    monkeypatch.setattr(parser, "BASE_TIME", -10)
    parsed = parse("a.py", "def quick_brown_fox(lazy): pass\n" * 1000)
    assert (parsed.symbols, [each.kind for each in parsed.imports]) == ((), ["unparsed"])


@given(st.sampled_from(sorted(BY_SUFFIX)), st.sampled_from(sorted(CASES)), st.data())
def test_any_damage_leaves_ranges_inside_the_file(suffix, case, data):
    text = CASES[case][0] + 'import a from "b"; use a::{b, c}; require(x); using A;\n'
    start = data.draw(st.integers(0, len(text)))
    text = text[:start] + text[start + data.draw(st.integers(0, 30)) :]
    for each in parse(f"a.{suffix}", text).symbols:
        first, last = each.signature
        assert 1 <= each.start <= first <= last <= each.end <= text.count("\n") + 1


@pytest.mark.parametrize(
    "path",
    ["tests/a.py", "a/test_b.py", "a_test.go", "a.spec.ts", "src/CartTest.java", "A.Tests/B.cs"],
)
def test_tests_are_known_by_name_or_folder(path):
    assert kinds.is_test(path)


@pytest.mark.parametrize("path", ["src/contest.py", "latest/a.go", "src/Latest.java", "attest.c"])
def test_a_name_that_only_holds_the_word_is_no_test(path):
    assert not kinds.is_test(path)


SHIPPED = ["shop/__init__.py", "shop/test/__init__.py", "shop/test/client.py"]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (SHIPPED, False),
        ([*SHIPPED, "shop/test/unit/test_cart.py"], True),
        (SHIPPED[1:], True),
        ([SHIPPED[0], SHIPPED[2]], True),
    ],
)
def test_tools_for_testing_that_a_package_ships_are_code(paths, expected):
    assert ("shop/test/client.py" in testing.Tests(sorted(paths))) is expected


def test_a_generator_is_not_taken_for_its_output():
    mark = "// Code generated by stringer. DO NOT EDIT.\n"
    assert kinds.is_generated("a.go", f"{mark}package a\n")
    assert not kinds.is_generated("a.go", f"package a\nconst header = `\n{mark}`\n")


def test_a_macro_in_lower_case_puts_no_return_type_into_a_name():
    text = "my_inline Result<Cart> Cart::add(int i) { return 1; }\nvoid *operator new(int n) {}\n"
    assert [symbol.name for symbol in parse("a.h", text).symbols] == ["Cart.add", "operator new"]
