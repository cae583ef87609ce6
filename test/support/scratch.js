const { statfsSync } = require("node:fs");
const { tmpdir } = require("node:os");

const MEMORY = "/dev/shm";
const ROOM_NEEDED = 4 * 2 ** 30;

/** Where the databases go of tests that are not about the disk: in memory if there is room, so that a sync is free. */
function scratchFolder() {
  try {
    const { bavail, bsize } = statfsSync(MEMORY);
    return bavail * bsize > ROOM_NEEDED ? MEMORY : tmpdir();
  } catch {
    return tmpdir();
  }
}

module.exports = { scratchFolder };
