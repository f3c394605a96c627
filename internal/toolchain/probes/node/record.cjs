// Appends one run's results to the file that powermode reads.
const { appendFileSync } = require('fs');
const { stringify } = JSON;

module.exports = (run) => (record) => {
  record.message = String(record.message ?? '').slice(0, 8000);
  appendFileSync(`${__dirname}/results`, `${stringify({ ...record, run: String(run) })}\n`);
};
