// Draws what `scalemm heap` found.

const rows = list => Array.isArray(list) ? list.filter(item => item && typeof item === "object") : [];

function titleOf(item) {
    if (item.cycle)
        return `${sign}${counted(item.count, "cycle")} of ${item.name}`;
    if (item.count)
        return `${sign}${count(item.count)} \u00d7 ${item.name}`;
    return item.name + (item.shared ? ", shared with other roots" : "");
}

// A branch draws its parts when it is first opened. What is not on a cycle is its own only part.
function branch(item, whole) {
    const parts = rows((item.cycle === false ? rows(item.holds)[0] : item)?.holds);
    const line = html("summary", {class: parts.length ? "" : "leaf"},
        html("span", {class: "figure"}, sign + size(item.bytes)),
        html("span", {class: "share"}, bar(item.bytes, whole)),
        html("code", {}, titleOf(item)), html("span", {class: "note"}, counted(item.blocks, "block")));
    const node = html("details", {class: "branch"}, line);
    node.addEventListener("toggle", () => node.append(tree(parts, whole)), {once: true});
    return node;
}

const tree = (items, whole) =>
    withMore(html("div"), items, item => branch(item, whole), 20, list => list);

const [holders, unreached, types] = [report.holders, report.unreached, report.types].map(rows);
const total = (items, key) => sum(items, item => item[key]);
const whole = total(types, "bytes");
const amount = (title, items, style) => tile(title, sign + size(total(items, "bytes")),
                                             counted(total(items, "blocks"), "block"), style);

document.title = `scalemm: ${processName(report)}`;
fill(document.body, {}, [
    html("h1", {}, processName(report)),
    note([`scalemm ${report.version}`, `${report.mode} mode`,
          report.pause_ns && `paused for ${duration(report.pause_ns)}`,
          report.growth && "growth since an earlier result",
          report.damaged && "the heap's own tables are damaged"].filter(Boolean).join(" \u00b7 ")),
    html("div", {class: "tiles"}, amount("All blocks", types), amount("Held", holders),
         amount("Reached by nothing", unreached, unreached.length ? "bad" : "good"),
         report.outside_bytes > 0 &&
             tile("Outside the heap", sign + size(report.outside_bytes), "mapped by the program")),
    report.mode === "plain" &&
        note("In mode plain, stale words can keep most or all leaks among the held blocks."),
    card("holders", "Holders", note("Each keeps these bytes alive. Open one to see what they are."),
         tree(holders, whole)),
    unreached.length > 0 && card("unreached", "Reached by nothing",
         note("The program can no longer free these blocks."), tree(unreached, whole)),
    card("types", "Types", table(["Type", "Bytes", "Blocks", ""], types, type => [
        html("code", {}, type.name), sign + size(type.bytes), count(type.blocks),
        [bar(type.bytes, whole), type.contents && html("code", {}, type.contents)]], 20)),
]);
