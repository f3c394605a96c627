// Loaded into every Node process of a check. In a test runner's, it asks for the results.
const fs = require('fs');
const record = require('./record.cjs')(process.pid);

const args = process.argv.slice(2);
const given = (pattern, list = args) => list.filter((arg) => pattern.test(arg)).length;
const only = process.env.POWERMODE_ONLY_JS;

// Keeps this hook from the programs that tests start.
function withdraw() {
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || '').replace(` --require="${__filename}"`, '');
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
}

function begin(runner) {
  // Workers, and any runner that a test starts, record nothing.
  delete process.env.POWERMODE_RESULTS;
  if (runner !== 'node') withdraw();
  record({ runner, state: 'begin' });
}

function addOptions(options) {
  if (only && !given(/^(-t|--testNamePattern)/)) options.push(`--testNamePattern=${only}`);
  const dashes = process.argv.indexOf('--');
  process.argv.splice(dashes < 0 ? process.argv.length : dashes, 0, ...options);
}

function jest() {
  if (given(/^(-[hv]|--(help|version|listTests|showConfig|clearCache|init))$/)) return;
  const own = args.findIndex((arg) => /^--outputFile(=|$)/.test(arg));
  if (own < 0 && given(/^--json$/)) return; // the check reads the results from the output
  const file = own < 0 ? `${__dirname}/jest.${process.pid}` : args[own].split('=')[1] || args[own + 1];
  begin('jest');
  addOptions(['--json', '--testLocationInResults', ...(own < 0 ? [`--outputFile=${file}`] : [])]);
  // Jest has read them by then, and tests that run in this process must see what was typed.
  setImmediate(() => process.argv.splice(2, Infinity, ...args));
  process.on('exit', () => {
    if (!fs.existsSync(file)) return;
    for (const suite of JSON.parse(fs.readFileSync(file, 'utf8')).testResults) {
      for (const test of suite.assertionResults) {
        record({
          file: suite.name,
          name: [...test.ancestorTitles, test.title].join(' > '),
          outcome: ['passed', 'failed'].includes(test.status) ? test.status : 'skipped',
          message: (test.failureMessages || []).join('\n'),
          line: test.location?.line,
          seconds: test.duration / 1000,
        });
      }
      if (suite.status === 'failed' && !suite.assertionResults.some((test) => test.status === 'failed')) {
        record({ file: suite.name, outcome: 'failed', message: suite.message });
      }
    }
    record({ state: 'end' });
  });
}

function vitest() {
  if (given(/^(-[hv]|--help|--version)$/) || ['list', 'bench', 'init'].includes(args[0])) return;
  begin('vitest');
  addOptions([...(given(/^--reporter/) ? [] : ['--reporter=default']), `--reporter=${__dirname}/vitest.mjs`]);
}

// Mocha takes one reporter only, so its runner is listened to instead. Its command may hand over to a second
// process, so the run begins where the test files are loaded.
function mocha({ main }) {
  const exported = require(main());
  const { prototype } = exported.default ?? exported;
  let begun = false;
  for (const method of ['loadFiles', 'loadFilesAsync', 'run']) {
    const original = prototype[method];
    prototype[method] = function (...parameters) {
      if (!begun) begin('mocha');
      begun = true;
      if (only && !this.options.grep) this.grep(new RegExp(only));
      const result = original.apply(this, parameters);
      if (method === 'run') listen(result);
      return result;
    };
  }
}

function listen(runner) {
  const report = (outcome) => (test, error) => {
    const title = test.titlePath().join(' > ');
    const isHook = test.type === 'hook';
    const explanation = error && [isHook && title, !error.stack?.includes(error.message) && error.message, error.stack].filter(Boolean).join('\n');
    record({ file: test.file, name: isHook ? '' : title, outcome, message: explanation, seconds: test.duration / 1000 });
  };
  runner.on('pass', report('passed')).on('fail', report('failed')).on('pending', report('skipped'));
  runner.once('end', () => record({ state: 'end' }));
}

// AVA's reporters name tests by how many files there are, so its events are listened to instead.
async function ava({ home }) {
  const { prototype } = (await import(require('url').pathToFileURL(`${home}/lib/api.js`))).default;
  const { run } = prototype;
  prototype.run = async function (...parameters) {
    begin('ava');
    this.on('run', ({ status }) => status.on('stateChange', require('./ava.cjs')(record)));
    const status = await run.apply(this, parameters);
    record({ state: 'end' });
    return status;
  };
}

// tap keeps each file's stream, from version 18, so nothing else that the check prints is taken for a result.
function tap({ resolve }) {
  const [parser, started] = [resolve('tap-parser'), Date.now()];
  const { keptSince, report } = require('./tap.cjs');
  delete process.env.POWERMODE_RESULTS;
  withdraw();
  process.on('exit', () => {
    const streams = keptSince(started);
    if (!streams.length) return;
    begin('tap');
    for (const { file, text } of streams) report(record, file, require(parser).Parser.parse(text));
    record({ state: 'end' });
  });
}

// Finds a runner by the package that holds its script, whatever that package's layout. One that cannot be hooked
// runs unobserved, which the reports say.
async function byPackage(script) {
  const { dirname } = require('path');
  const real = fs.realpathSync(script);
  for (let home = dirname(real); home !== '/'; home = dirname(home)) {
    const manifest = `${home}/package.json`;
    const { name, exports, bin } = fs.existsSync(manifest) ? JSON.parse(fs.readFileSync(manifest, 'utf8')) : {};
    if (!name) continue;
    const { resolve } = require('module').createRequire(real);
    return bin && { mocha, ava, tap }[name]?.({ home, resolve, main: () => resolve(exports ? name : home) });
  }
}

// Node has read its own options by now, so it is started again with one more reporter.
function nodeTest() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 18 || (major === 18 && minor < 17)) return;
  const options = [...process.execArgv];
  const all = [...options, ...(process.env.NODE_OPTIONS || '').split(' ')];
  if (!given(/^--test-reporter(=|$)/, all)) options.push('--test-reporter=spec');
  if (!given(/^--test-reporter-destination/, all)) options.push('--test-reporter-destination=stdout');
  options.push(`--test-reporter=${__dirname}/node.cjs`, '--test-reporter-destination=stdout');
  if (only && !given(/^--test-name-pattern/, all)) options.push(`--test-name-pattern=${only}`);
  begin('node');
  const env = { ...process.env, POWERMODE_RUN: process.pid };
  const { status } = require('child_process').spawnSync(process.execPath, [...options, ...process.argv.slice(1)], { stdio: 'inherit', env });
  process.exit(status ?? 1);
}

// A file's tests are reported by the process that runs them, so only it can tell that some never ran.
function watchForExit() {
  const { exit, env, argv } = process;
  const report = require('./record.cjs')(env.POWERMODE_RUN);
  delete env.POWERMODE_RUN;
  withdraw();
  process.exit = function (code) {
    const { stack } = new Error('process.exit() ended the run of this file');
    // A test file may end itself, to be rid of open handles. The code under test may not.
    const caller = stack.split('\n')[2] || '';
    if (!caller.includes('node:internal') && !caller.includes(argv[1]) && !process._exiting) report({ file: argv[1], outcome: 'failed', message: stack.replace(/\n.*/, '') });
    return exit.call(process, ...arguments);
  };
}

if (process.env.POWERMODE_RUN && process.env.NODE_TEST_CONTEXT) {
  watchForExit();
} else if (process.env.POWERMODE_RESULTS && require('worker_threads').isMainThread) {
  const script = process.argv[1] || '';
  if (process.execArgv.includes('--test')) nodeTest();
  else if (/\/(\.bin\/jest|jest(-cli)?\/bin\/jest(\.js)?|bin\/jest)$/.test(script)) jest();
  else if (/\/(\.?bin\/vitest|vitest\/vitest\.mjs)$/.test(script)) vitest();
  else if (/\/_?(mocha|ava|tap)\d*[/.]/.test(`${script}/`)) byPackage(script).catch(() => {});
}
