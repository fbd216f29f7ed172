// Draws a DAG in layers, from the top down. Each node lists those that it comes after.

const box = {width: 136, height: 38, gapX: 10, gapY: 24, margin: 14, perRow: 4};
const hues = [212, 275, 36, 182, 320]; // of groups; red and green would seem to be verdicts

function svg(tag, attributes, ...children) {
  const e = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) e.setAttribute(name, value);
  e.append(...children);
  return e;
}

// essential leaves out each edge that a longer path implies. In a loop of commands, most are.
function essential(nodes) {
  const ancestors = new Map(), bits = new Map(nodes.map((n, i) => [n.id, BigInt(i)]));
  return nodes.map(n => {
    const known = n.after.filter(id => ancestors.has(id));
    const implied = known.reduce((set, id) => set | ancestors.get(id), 0n);
    ancestors.set(n.id, known.reduce((set, id) => set | 1n << bits.get(id), implied));
    return {...n, after: known.filter(id => !(implied >> bits.get(id) & 1n))};
  });
}

// arrange puts each node in the first row below its predecessors that has room, and near them within it.
function arrange(nodes) {
  const rows = [], places = new Map();
  for (const n of nodes) {
    let row = n.after.reduce((lowest, id) => Math.max(lowest, places.get(id).row + 1), 0);
    while (rows[row]?.length === box.perRow) row++;
    (rows[row] ??= []).push(n);
    places.set(n.id, {row});
  }
  const pull = n => n.after.reduce((sum, id) => sum + places.get(id).x, 0) / (n.after.length || 1);
  rows.forEach((row, r) => row.sort((a, b) => pull(a) - pull(b)).forEach((n, i) => Object.assign(places.get(n.id), {
    x: (i - (row.length - 1) / 2) * (box.width + box.gapX), y: box.margin + r * (box.height + box.gapY),
  })));
  return {rows, places};
}

// route returns the path of an edge. One that skips rows runs down beside them, so that it hides behind no node.
function route(from, to, rows) {
  const top = from.y + box.height, bottom = to.y - 1, bend = box.gapY / 2;
  const curve = (x0, y0, x1, y1) => `C${x0},${y0 + bend} ${x1},${y1 - bend} ${x1},${y1}`;
  const lean = (a, b) => a + Math.max(-box.width / 3, Math.min(box.width / 3, (b - a) / 3));
  if (to.row === from.row + 1) {
    const start = lean(from.x, to.x);
    return `M${start},${top}` + curve(start, top, lean(to.x, from.x), bottom);
  }
  const widest = rows.slice(from.row + 1, to.row).reduce((most, row) => Math.max(most, row.length), 0);
  const lane = (from.x + to.x < 0 ? -1 : 1) * (widest * (box.width + box.gapX) / 2 + 2 * (from.row % 3));
  const start = lean(from.x, lane);
  return `M${start},${top}` + curve(start, top, lane, top + box.gapY) + `V${to.y - box.gapY}` + curve(lane, to.y - box.gapY, lean(to.x, lane), bottom);
}

// caption returns a line of a node from [text, class] pairs, cut to some length.
function caption(parts, room, attributes) {
  if (parts.reduce((sum, [text]) => sum + text.length, 0) > room) {
    room--;
    parts = [...parts.map(([text, kind]) => [text.slice(0, Math.max((room -= text.length) + text.length, 0)), kind]), ['…']];
  }
  return svg('text', attributes, ...parts.filter(([text]) => text).map(([text, kind]) => svg('tspan', {class: kind ?? ''}, text)));
}

// draw fills a pane, and returns the nodes, each with its element.
function draw(pane, nodes, choose) {
  nodes = essential(nodes);
  const {rows, places} = arrange(nodes);
  const width = rows.reduce((most, row) => Math.max(most, row.length), 1) * (box.width + box.gapX) + 2 * box.margin;
  const height = Math.max(rows.length * (box.height + box.gapY) - box.gapY, 0) + 2 * box.margin;
  const picture = svg('svg', {width, height, viewBox: `${-width / 2} 0 ${width} ${height}`},
    svg('marker', {id: 'arrow', viewBox: '0 0 6 6', refX: 5, refY: 3, markerWidth: 5, markerHeight: 5, orient: 'auto'}, svg('path', {d: 'M0,0L6,3L0,6z'})));
  for (const n of nodes) {
    for (const id of n.after) picture.append(svg('path', {class: 'edge', d: route(places.get(id), places.get(n.id), rows)}));
  }
  for (const n of nodes) {
    const {x, y} = places.get(n.id);
    n.element = svg('g', {class: n.idle ? 'node idle' : 'node', transform: `translate(${x},${y})`, tabindex: 0, role: 'button'},
      svg('title', {}, n.tip), svg('rect', {x: -box.width / 2, width: box.width, height: box.height, rx: 6}),
      caption([[n.name]], 18, {class: 'name', y: 16}), caption(n.detail, 21, {y: 30}));
    n.element.style.setProperty('--hue', hues.at(n.group % hues.length));
    n.element.onclick = () => choose(n);
    n.element.onkeydown = event => event.key === 'Enter' && choose(n);
    picture.append(n.element);
  }
  pane.append(picture);
  return nodes;
}
