"""Page objects that drive the studio by mouse and keyboard."""

from playwright.sync_api import expect

from support.lab import EXPECT_TIMEOUT_MS, ROOT

# Edges to the same card share segments, so this returns the point of an edge that is furthest from all other elements.
FIND_EDGE_POINT_SCRIPT = """(() => {
    const samplePoints = edge => {
        const path = [edge.renderedSourceEndpoint(), ...edge.renderedSegmentPoints(), edge.renderedTargetEndpoint()];
        return path.slice(1).flatMap((end, index) => {
            const { x, y } = path[index], count = Math.ceil(Math.hypot(end.x - x, end.y - y) / 3);
            return Array.from({ length: count }, (_, i) => ({ x: x + (end.x - x) * i / count, y: y + (end.y - y) * i / count }));
        });
    };
    const points = samplePoints(cy.$id(arg));
    const obstacles = [
        points.at(-1),
        ...cy.$(".port").map(port => port.renderedPosition()),
        ...cy.$(".route").difference(cy.$id(arg)).toArray().flatMap(samplePoints),
    ];
    const getClearance = ({ x, y }) =>
        Math.min(x - 50, y, cy.width() - x, cy.height() - y, ...obstacles.map(other => Math.hypot(other.x - x, other.y - y)));
    return points.toSorted((a, b) => getClearance(b) - getClearance(a))[0];
})()"""


class Chat:
    def __init__(self, page):
        self.page = page
        self.root = page.locator(".lf-chat").first
        self.message_input = self.root.locator(".lf-composer textarea")
        self.replies = self.root.locator(".lf-assistant")
        self.log = self.root.get_by_role("log")

    def get_button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def send_message(self, text, reply=None):
        self.message_input.fill(text)
        expect(self.root.locator(".lf-composer .lf-primary:not([aria-label=Stop])")).to_be_enabled()
        self.message_input.press("Enter")
        if reply:
            self.expect_reply(reply)

    def expect_reply(self, reply):
        expect(self.root.locator(".lf-message").last).to_contain_text(reply)
        expect(self.root.locator(".lf-working, .lf-streaming")).to_have_count(0)


class Editor:
    def __init__(self, page, index=0):
        self.page, self.index = page, index
        self.root = page.locator(".lf-editor").nth(index)
        self.canvas = self.root.locator(".lf-canvas")
        self.panel = self.root.locator(".lf-panel")
        self.dialog = self.root.get_by_role("dialog")

    def get_button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def get_field(self, label):
        return self.panel.get_by_label(label, exact=True)

    def evaluate_on_canvas(self, script, argument=None):
        """Evaluate `script` against Cytoscape, since a canvas has no DOM elements. `cy` and `arg` are in scope."""
        return self.canvas.evaluate(f"(host, arg) => {{ const cy = host._cyreg.cy; return {script} }}", argument)

    def wait_until(self, script, argument=None):
        """Wait until `script` is true. The canvas may be replaced meanwhile, as when a sub-workflow opens."""
        self.page.wait_for_function(
            f"""([index, arg]) => {{
                const cy = document.querySelectorAll(".lf-editor")[index]?.querySelector(".lf-canvas")?._cyreg?.cy;
                return cy && ({script});
            }}""",
            arg=[self.index, argument],
            timeout=EXPECT_TIMEOUT_MS,
        )

    def expect_nodes(self, *nodes):
        """Wait until the canvas has exactly `nodes`, as cards or in collapsed groups."""
        script = "cy.$('.card').map(card => card.data('nodes') ?? card.data('node')).flat().sort().join() === arg"
        self.wait_until(script, ",".join(sorted(nodes)))

    def expect_open_groups(self, *groups):
        script = "cy.$('.frame-title').map(title => title.data('group')).sort().join() === arg"
        self.wait_until(script, ",".join(sorted(groups)))

    def expect_edge(self, node, output, target):
        self.wait_until(
            "(cy.$id(arg[0]).data('target') ?? null) === arg[1]",
            [f"edge {node}\n{output}", target and f"card {target}"],
        )

    def _to_page_coordinates(self, script, argument):
        self.canvas.scroll_into_view_if_needed()
        self.wait_until("cy.$id(arg).nonempty()", argument)
        box, point = self.canvas.bounding_box(), self.evaluate_on_canvas(script, argument)
        return box["x"] + point["x"], box["y"] + point["y"]

    def locate_card(self, node):
        return self._to_page_coordinates("cy.$id(arg).renderedPosition()", f"card {node}")

    def locate_group(self, group):
        """Return the position of a collapsed group's card."""
        return self._to_page_coordinates("cy.$id(arg).renderedPosition()", f"group {group}")

    def locate_group_title(self, group):
        return self._to_page_coordinates("cy.$id(arg).renderedPosition()", f"title {group}")

    def locate_port(self, node, output="next"):
        return self._to_page_coordinates("cy.$id(arg).renderedPosition()", f"port {node}\n{output}")

    def locate_edge(self, node, output="next"):
        return self._to_page_coordinates(FIND_EDGE_POINT_SCRIPT, f"edge {node}\n{output}")

    def locate_canvas_point(self, x_fraction, y_fraction):
        box = self.canvas.bounding_box()
        return box["x"] + x_fraction * box["width"], box["y"] + y_fraction * box["height"]

    def click(self, point, **options):
        self.page.mouse.move(*point, steps=2)
        self.page.mouse.click(*point, **options)

    def drag(self, start, end):
        self.page.mouse.move(*start, steps=2)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()

    def open_node(self, node):
        """Open the panel of `node`, and first its group if that is collapsed."""
        self.close_panel()
        self.wait_until("cy.$('.card').nonempty()")
        if self.evaluate_on_canvas("cy.$('.group, .frame').nonempty()"):
            self.get_button("Fit to view").click()
            script = "cy.$('.group').filter(card => card.data('nodes').includes(arg)).data('group')"
            if group := self.evaluate_on_canvas(script, node):
                self.click(self.locate_group(group))
                self.locate_card(node)
                self.get_button("Fit to view").click()
        self.click(self.locate_card(node))
        expect(self.get_field("Id")).to_have_value(node)

    def select_nodes(self, *nodes):
        self.close_panel()
        self.canvas.press("Escape")
        self.page.keyboard.down("Shift")
        for node in nodes:
            self.click(self.locate_card(node))
        self.page.keyboard.up("Shift")
        self.wait_until("cy.$('.card:selected').length === arg", len(nodes))

    def expand_details(self):
        self.panel.locator("details:not([open]) > summary").click()

    def get_group(self, name):
        return self.root.get_by_role("group", name=name, exact=True)

    def insert_text(self, label, *parts):
        """Type `parts` into a text box. A part that is a list names a reference, which is inserted from the menu."""
        box = self.get_field(label)
        for part in parts:
            box.press("Control+End")
            if isinstance(part, str):
                self.page.keyboard.insert_text(part)
            else:
                box.locator("xpath=../..").get_by_role("button", name="Insert a value").click()
                self.panel.get_by_role("listbox").get_by_role("option", name=part[0], exact=True).click()

    def get_chips(self, label):
        return self.get_field(label).locator("xpath=..").locator("mark")

    def close_panel(self):
        if self.panel.count():
            self.get_button("Close the panel").click()

    def click_menu_item(self, item):
        self.root.get_by_role("menuitem", name=item, exact=True).click()

    def use_context_menu(self, point, item):
        self.click(point, button="right")
        self.click_menu_item(item)

    def fill_and_blur(self, locator, text):
        locator.fill(text)
        locator.blur()


def find_accessibility_violations(page):
    """Return axe-core's serious and critical violations in the widgets."""
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=ROOT / "src/frontend/node_modules/axe-core/axe.min.js")
    return [
        (violation["id"], node["html"][:120], node["failureSummary"])
        for violation in page.evaluate("axe.run('.lf')")["violations"]
        for node in violation["nodes"]
        if violation["impact"] in ("serious", "critical")
    ]
