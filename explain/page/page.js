// Fills the page from the data, and answers clicks.

const $ = id => document.getElementById(id);
const works = kind => ['kernel', 'copy', 'fill'].includes(kind);
const internalized = new Set(data.internalized);
const cited = new Set(data.remarks.flatMap(r => r.lines ?? []).map(l => `${l.file}:${l.line}`));

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return `${+(bytes / 1024 ** power).toFixed(1)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}`;
}

function button(onclick, ...children) {
  return Object.assign(html('button', '', ...children), {onclick});
}

function fill(pane, ...children) {
  pane.replaceChildren(...children);
  pane.scrollTo(0, 0);
}

function showTab(name) {
  for (const tab of ['groups', 'remarks', 'passes']) {
    $(tab).hidden = tab !== name;
    $('tab-' + tab).setAttribute('aria-current', tab === name);
  }
  if (name === 'passes' && !$('ir').firstChild) showPass(0);
}

// Groups.

// flow says what something reads and writes, as parts of a caption.
function flow({reads = [], writes = []}) {
  const list = names => names.flatMap((b, i) => [[i ? ',' : ''], [b, internalized.has(b) ? 'gone' : '']]);
  return reads.length + writes.length ? [...list(reads), [' → '], ...list(writes)] : [];
}

const plain = parts => parts.map(([text]) => text).join('');

const before = draw($('before'), data.recorded.map((c, id) => ({
  id, group: c.group, after: c.after ?? [], idle: c.group < 0 || !works(c.kind), name: c.name, detail: flow(c),
  tip: `${id}: ${c.name} (${c.place})\n${plain(flow(c))}`,
})).filter(n => n.group >= 0 || n.after.length || works(data.recorded[n.id].kind)), n => showGroup(n.group, n.id));

const after = draw($('after'), data.groups.map((g, id) => {
  const names = [...new Set(g.commands.map(c => data.recorded[c].name))];
  const name = g.commands.length > 1 ? `${g.commands.length} commands fused` : names[0] ?? g.kind;
  return {id, group: id, after: g.after ?? [], idle: !works(g.kind), name, detail: flow(g), tip: `group ${id}: ${names.join(', ')}\n${plain(flow(g))}`};
}), n => showGroup(n.id));

const groupsOf = r => [...new Set((r.commands ?? []).map(c => data.recorded[c].group))].filter(g => g >= 0);

// remarksOn goes by name and place, since a remark is made only once for all the trips of a loop.
function remarksOn(group) {
  const label = c => `${data.recorded[c].name} ${data.recorded[c].place}`, own = new Set(group.commands.map(label));
  return data.remarks.filter(r => r.commands?.some(c => own.has(label(c))));
}

// showGroup shows a group, and in it the source of one command. The group of a command that is gone is -1.
function showGroup(index, command) {
  const g = data.groups[index], commands = g?.commands ?? [command];
  showTab('groups');
  for (const nodes of [before, after]) {
    const chosen = nodes.filter(n => g ? n.group === index : nodes === before && n.id === command);
    for (const n of nodes) n.element.classList.remove('chosen');
    for (const n of chosen) n.element.classList.add('chosen');
    (chosen.find(n => n.id === command) ?? chosen[0])?.element.scrollIntoView({block: 'nearest', inline: 'nearest'});
  }
  fill($('about'), ...g ? about(index) : [html('h3', '', `Command ${command} `, html('small', '', 'is removed, since it does nothing that is needed'))]);
  showSource(commands, command);
  const why = !g || !works(g.kind) ? 'Nothing is launched.' : 'None: it runs as it was recorded.';
  fill($('generated'), data.code[index]?.length ? listing(data.code[index]) : html('p', 'faint', why));
}

function about(index) {
  const g = data.groups[index], parts = [html('h3', '', `Group ${index} `, html('small', '', data.summaries[index]))];
  const list = names => names?.join(', ') ?? 'nothing';
  if (works(g.kind)) {
    const apart = g.commands.reduce((sum, c) => sum + data.recorded[c].bytes, 0);
    parts.push(html('p', '', `Reads ${list(g.reads)}; writes ${list(g.writes)}; moves ${size(g.bytes)}${apart === g.bytes ? '' : `, against ${size(apart)} unfused`}.`));
  }
  if (g.internalized) parts.push(html('p', '', 'Internalized: ', html('span', 'gone', list(g.internalized))));
  const remarks = remarksOn(g), codes = [...new Set(remarks.map(r => r.code))];
  if (codes.length) parts.push(html('details', '', html('summary', '', 'Remarks: ' + list(codes)), inParts(html('div'), remarks, 20, remark)));
  return parts;
}

// showSource shows each kernel of some commands once.
function showSource(commands, wanted) {
  const users = new Map(), sections = html('div');
  for (const c of commands) {
    const key = data.source_of[c] < 0 ? data.recorded[c].place : data.source_of[c];
    (users.get(key) ?? users.set(key, []).get(key)).push(c);
  }
  let target;
  for (const same of users.values()) {
    const c = data.recorded[same[0]], lines = data.sources?.[data.source_of[same[0]]] ?? [];
    const title = html('h3', '', c.name + ' ', html('small', '', (lines[0]?.file ?? c.place) + (same.length > 1 ? `, ${same.length} times` : '')));
    sections.append(title, inParts(html('pre'), lines, 1500, l => codeLine(l.line, l.text, cited.has(`${l.file}:${l.line}`))));
    if (same.includes(wanted)) target = title;
  }
  fill($('source'), sections);
  target?.scrollIntoView({block: 'start'});
}

// Remarks.

function remark(r) {
  const links = groupsOf(r).map(g => button(() => showGroup(g), `group ${g}`));
  const e = html('div', 'remark', html('p', '', html('code', '', r.code), ' ', r.message, ...links));
  const places = (r.lines ?? []).map(l => `${l.file}:${l.line}`), width = Math.max(...places.map(p => p.length));
  if (r.lines) e.append(html('pre', '', ...r.lines.map((l, i) => codeLine(places[i].padEnd(width), l.text.trim()))));
  if (r.hint) e.append(html('p', '', html('b', '', 'Hint: '), r.hint));
  return e;
}

if (data.advice) $('remarks').append(html('h2', '', 'Could be internal'), html('p', '', data.advice));
for (const section of new Set(data.sections)) {
  $('remarks').append(html('h2', '', section), inParts(html('div'), data.remarks.filter((_, i) => data.sections[i] === section), 100, remark));
}
if (!$('remarks').firstChild) $('remarks').append(html('p', 'faint', 'There is nothing to remark on.'));

// Passes.

function showPass(index) {
  const textAt = i => data.passes.slice(0, i + 1).findLast(p => p.ir)?.ir ?? [];
  const pass = data.passes[index], old = new Set(textAt(Math.max(index - 1, 0)));
  [...$('pass-list').children].forEach((b, i) => b.setAttribute('aria-current', i === index));
  fill($('pass-title'), pass.name + ' ', html('small', '', index === 0 ? '' : pass.ir ? 'lines that are new are marked' : 'changed nothing'));
  fill($('ir'), listing(textAt(index), line => !old.has(line)));
}

$('pass-list').append(...data.passes.map((p, i) => button(() => showPass(i), html('span', p.ir ? '' : 'faint', p.name), html('small', '', p.ir ? '' : 'no change'))));

// The head of the page.

let matches = [], match = -1;
$('search').oninput = () => {
  const text = $('search').value.trim().toLowerCase(), has = n => n.tip.toLowerCase().includes(text);
  const groups = new Set(before.filter(has).map(n => n.group));
  for (const n of before) n.element.classList.toggle('dim', !has(n));
  for (const n of after) n.element.classList.toggle('dim', !groups.has(n.id));
  matches = text ? before.filter(has) : [];
  match = -1;
  $('found').value = text ? `${matches.length} found` : '';
};
$('search').onkeydown = event => {
  if (event.key !== 'Enter' || !matches.length) return;
  match = (match + 1) % matches.length;
  $('found').value = `${match + 1} of ${matches.length}`;
  showGroup(matches[match].group, matches[match].id);
};

$('device').textContent = data.device;
$('figures').append(...[
  ['Launches', `${data.commands} → ${data.launches}`], ['Bytes moved', `${size(data.bytes_before)} → ${size(data.bytes_after)}`],
  ['Buffers internalized', html('span', 'gone', `${internalized.size}`)], ['Barriers removed', `${data.barriers_removed}`],
].map(([name, value]) => html('div', '', html('dt', '', name), html('dd', '', value))));
$('tab-remarks').append(` (${data.remarks.length + (data.advice ? 1 : 0)})`);
for (const tab of ['groups', 'remarks', 'passes']) $('tab-' + tab).onclick = () => showTab(tab);
showTab('groups');
if (data.groups.length) showGroup(0);
