// Shows lines of OpenCL C and of IR.

// html makes an element. Strings among its children become text, never markup.
function html(tag, className, ...children) {
  const e = document.createElement(tag);
  if (className) e.className = className;
  e.append(...children);
  return e;
}

const tokens = new RegExp([
  /(?<comment>\/\/.*|\/\*.*?\*\/|^\s*#.*| file=".*" line=\d+)/, /"(?:[^"\\]|\\.)*"/,
  /\b(?<keyword>(?:__)?(?:kernel|global|local|constant|private)|const|restrict|volatile|inline|static|struct|typedef|if|else|for|while|do|switch|case|break|continue|return|goto|barrier|void|bool|size_t|(?:u?(?:char|short|int|long)|half|float|double)\d*|buffer|memory|param|node|load|store|loop)\b/,
  /\b(?<number>\d[\w.]*)/,
].map(r => r.source).join('|'), 'g');

// codeLine returns one line, coloured, with a label in its margin.
function codeLine(label, text, marked) {
  const line = html('div', marked ? 'marked' : '');
  line.dataset.line = label;
  let done = 0;
  for (const m of text.matchAll(tokens)) {
    line.append(text.slice(done, m.index), html('span', Object.keys(m.groups).find(kind => m.groups[kind]), m[0]));
    done = m.index + m[0].length;
  }
  line.append(text.slice(done));
  return line;
}

// inParts adds an element for each item to a parent: some now, and more whenever the reader nears the end.
// A browser takes seconds to lay out the IR of a large graph at once.
function inParts(parent, items, part, make, from = 0) {
  parent.append(...items.slice(from, from + part).map((item, i) => make(item, from + i)));
  if (from + part < items.length) {
    const more = html('button', 'more', `${items.length - from - part} more…`);
    const watcher = new IntersectionObserver(seen => seen.some(e => e.isIntersecting) && more.click());
    more.onclick = () => {
      watcher.disconnect();
      more.remove();
      inParts(parent, items, part, make, from + part);
    };
    parent.append(more);
    watcher.observe(more);
  }
  return parent;
}

// listing shows the lines that some numbers stand for.
function listing(numbers, marked = () => false) {
  return inParts(html('pre'), numbers, 1500, (n, i) => codeLine(i + 1, data.lines[n], marked(n)));
}
