const { default: Sequencer } = require("@jest/test-sequencer");

const isLong = ({ path }) => /\.slow\.test\.ts$|[\\/]test[\\/](browser|mysql)[\\/][^\\/]+$/.test(path);

/** Without times from an earlier run, Jest goes by size, and a short file that waits a minute would end the run alone. */
module.exports = class LongFirst extends Sequencer {
  sort(tests) {
    const sorted = super.sort(tests);
    if (sorted.every(({ duration }) => duration !== undefined)) return sorted;
    const [long, short] = [sorted.filter(isLong), sorted.filter((test) => !isLong(test))];
    // Mixing in the others keeps the cores busy while the long ones wait.
    return [...long.flatMap((test) => [test, ...short.splice(0, 1)]), ...short];
  }
};
