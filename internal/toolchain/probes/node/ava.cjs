// Records the events of a run of AVA.
const crashes = [
  'hook-failed', 'internal-error', 'missing-ava-import', 'process-exit', 'shared-worker-error', 'timeout',
  'uncaught-exception', 'unhandled-rejection', 'worker-failed',
];

function explain(error) {
  const details = (error.formattedDetails ?? []).flatMap(({ label, formatted }) => [label, formatted]);
  const message = !error.stack?.includes(error.message) && error.message;
  return [message, ...details, error.formattedError, error.stack].filter(Boolean).join('\n');
}

module.exports = (record) => (event) => {
  const { type, testFile: file, title, err } = event;
  const test = { key: `${file} ${title}`, file, name: title, seconds: event.duration / 1000 };
  if (type === 'selected-test') record({ ...test, outcome: event.skip || event.todo ? 'skipped' : undefined });
  else if (type === 'test-passed') record({ ...test, outcome: event.knownFailing ? 'skipped' : 'passed' });
  else if (type === 'test-failed') record({ ...test, outcome: 'failed', message: explain(err) });
  else if (crashes.includes(type)) record({ file: file ?? 'ava', outcome: 'failed', message: err ? explain(err) : type });
};
