// Reads the streams that tap keeps. A file's tests are its subtests, and the assertions outside them.
const fs = require('fs');
const { dirname, join } = require('path');

exports.keptSince = (time) => {
  let root = process.cwd();
  while (root !== '/' && !fs.existsSync(join(root, '.tap/test-results'))) root = dirname(root);
  const folder = join(root, '.tap/test-results');
  return (fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [])
    .filter((name) => name.endsWith('.tap') && fs.statSync(join(folder, name)).mtimeMs >= time)
    .map((name) => ({ file: join(root, name.slice(0, -4)), text: fs.readFileSync(join(folder, name), 'utf8') }));
};

// Pairs each result with the subtest that it closes, if there is one.
function points(events) {
  const all = [];
  let child;
  for (const [type, value] of events) {
    if (type === 'child') child = value;
    if (type !== 'assert') continue;
    all.push({ ...value, child });
    child = undefined;
  }
  return all;
}

const failed = (point) => !point.ok && !point.skip && !point.todo;

function explain({ name, diag, child }) {
  const { diff, stack, at } = diag ?? {};
  const inner = points(child ?? []).filter((point) => failed(point) && !point.child);
  if (inner.length) return inner.map(explain).join('\n');
  return [name, diff, stack || (at && `${at.fileName ?? at.file}:${at.lineNumber ?? at.line}`)].filter(Boolean).join('\n');
}

exports.report = (record, file, events) => {
  const add = (titles, point) => {
    const path = [...titles, point.name || '(unnamed)'];
    const outcome = failed(point) ? 'failed' : point.skip || point.todo ? 'skipped' : 'passed';
    record({ file, name: path.join(' > '), outcome, message: explain(point), seconds: point.time / 1000 });
    for (const inner of points(point.child ?? [])) if (inner.child || inner.skip || inner.todo) add(path, inner);
  };
  const tests = points(events);
  // A line that a test merely printed puts the results out of step with the plan, as an early end does.
  const whole = events.find(([type]) => type === 'plan')?.[1].end === tests.length;
  for (const test of tests) if (whole || test.child) add([], test);
  if (!whole) record({ file, outcome: 'failed', message: 'the file did not report the tests that it planned' });
};
