const { once } = require("node:events");
const net = require("node:net");

const COM_QUERY = 3;

const endsInCommit = (packet) => packet.toString("latin1", Math.max(packet.length - 6, 0)) === "COMMIT";

/** A query in the form of `model`, which has two more bytes before its text if the server takes query attributes. */
function queryLike(model, text) {
  const body = Buffer.concat([model.subarray(4, model[5] === 0 ? 7 : 5), Buffer.from(text)]);
  const header = Buffer.alloc(4);
  header.writeUIntLE(body.length, 0, 3);
  return Buffer.concat([header, body]);
}

/**
 * Stands on loopback between gateways and MySQL. Each connection stays with the port that `target` gave when it opened.
 * When the server answers a COMMIT, `onCommit` says whether to cut instead. `shiftMs` puts the
 * server's clock off, by setting a session's timestamp just before it is read.
 */
async function startDatabaseProxy({ target, onCommit = () => false }) {
  const sockets = new Set();
  const server = net.createServer({ noDelay: true }, (gateway) => {
    const port = target();
    if (!port) return gateway.destroy();
    const database = net.connect({ host: "127.0.0.1", port, noDelay: true });
    let [committing, shifted, heldQuery] = [false, false, null];
    gateway.on("data", (packet) => {
      committing = endsInCommit(packet);
      const mayShift = (proxy.shiftMs !== 0 || shifted) && packet[4] === COM_QUERY;
      if (!mayShift || !packet.includes("UTC_TIMESTAMP")) return database.write(packet);
      [shifted, heldQuery] = [proxy.shiftMs !== 0, packet];
      database.write(queryLike(packet, `SET timestamp = ${shifted ? (Date.now() + proxy.shiftMs) / 1000 : "DEFAULT"}`));
    });
    database.on("data", (packet) => {
      const [wasCommit, query] = [committing, heldQuery];
      [committing, heldQuery] = [false, null];
      if (query) database.write(query);
      else if (wasCommit && onCommit()) gateway.destroy();
      else gateway.write(packet);
    });
    sockets.add(gateway.on("close", () => sockets.delete(gateway)));
    gateway.on("error", () => undefined).on("close", () => database.destroySoon());
    database.on("error", () => undefined).on("close", () => gateway.destroySoon());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy = {
    port: server.address().port,
    shiftMs: 0,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  return proxy;
}

module.exports = { startDatabaseProxy };
