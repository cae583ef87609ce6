import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { serveFile } from "../support/file-commands";
import { startGateway } from "../support/gateway";
import { startMysqlServer } from "../support/mysql-server";
import { addDatabase, describeOwnServer, tryToStart, type OwnServer } from "../support/own-server";
import { startGatewayProcess } from "../support/processes";
import { afterAttempt } from "../support/sdk";
import { writeFile } from "../support/tickgate-file";

describeOwnServer("a server that takes only TLS", () => {
  let folder: string;
  let server: OwnServer;
  let name: string;
  const file = (base: string) => path.join(folder, base);
  const urlOf = (login: string, options: string) =>
    `mysql://${login}:${server.port}/${name}?${options.replace(/[\w-]+\.(pem|key)/g, file)}`;

  function certify(subject: string, authority?: string) {
    const signed = authority
      ? `-CA ${authority}.pem -CAkey ${authority}.key -addext subjectAltName=DNS:${subject} -addext basicConstraints=CA:FALSE`
      : "-addext basicConstraints=CA:TRUE";
    const command = `req -config empty.cnf -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=${subject} -keyout ${subject}.key -out ${subject}.pem ${signed}`;
    execFileSync("openssl", command.split(" "), { cwd: folder, stdio: "pipe" });
  }

  beforeAll(async () => {
    folder = mkdtempSync(path.join(tmpdir(), "tickgate-tls-"));
    writeFileSync(file("empty.cnf"), "[req]\ndistinguished_name = names\n[names]\n");
    for (const authority of ["ca", "other-ca"]) certify(authority);
    for (const subject of ["localhost", "client"]) certify(subject, "ca");
    server = await startMysqlServer([
      `--ssl-ca=${file("ca.pem")}`,
      `--ssl-cert=${file("localhost.pem")}`,
      `--ssl-key=${file("localhost.key")}`,
    ]);
    name = await addDatabase(server);
    await server.query(
      "CREATE USER app@'127.0.0.1' IDENTIFIED BY 'secret'",
      "CREATE USER certified@'127.0.0.1' REQUIRE X509",
      `GRANT ALL ON ${name}.* TO app@'127.0.0.1', certified@'127.0.0.1'`,
      "SET GLOBAL require_secure_transport = ON",
    );
  });
  afterAll(async () => {
    await server.remove();
    rmSync(folder, { recursive: true });
  });

  it("carries a task from enqueue to report", async () => {
    const api = await startGateway({
      database: urlOf("app:secret@localhost", "ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.pem"),
    });
    await api.createJob("mail");
    await api.enqueue("mail", [{ payload: "x".repeat(100_000) }]);
    const [lease] = await api.claim("mail");
    expect(lease.task.payload).toHaveLength(100_000);
    expect(await api.report(lease)).toMatchObject([{ status: "ACCEPTED" }]);
  });

  it.each([
    ["app:secret@127.0.0.1", "ssl-mode=REQUIRED", /^started$/],
    ["app:secret@127.0.0.1", "ssl-mode=VERIFY_CA&ssl-ca=ca.pem", /^started$/],
    ["certified@localhost", "tls=true&ssl-ca=ca.pem&ssl-cert=client.pem&ssl-key=client.key", /^started$/],
    ["certified@localhost", "tls=true&ssl-ca=ca.pem", /Access denied/],
    ["app:secret@localhost", "", /takes? only TLS connections/],
    ["app:secret@localhost", "tls=true", /not from a trusted authority/],
    ["app:secret@localhost", "ssl-mode=VERIFY_CA&ssl-ca=other-ca.pem", /not from a trusted authority/],
  ])("answers %s with ?%s", async (login, options, outcome) => {
    expect(await tryToStart(urlOf(login, options))).toMatch(outcome);
  });

  it("takes the same URLs for the sql handler, with files from the folder of its tickgate.yaml", async () => {
    const connections = {
      required: urlOf("app:secret@127.0.0.1", "ssl-mode=REQUIRED"),
      jdbc: `jdbc:mysql://localhost:${server.port}/${name}?user=app&password=secret&sslMode=VERIFY_CA&serverSslCert=ca.pem`,
      certified: urlOf("certified@localhost", "tls=true&ssl-ca=ca.pem&ssl-cert=client.pem&ssl-key=client.key"),
      socket: `mysql://root@/${name}?socketPath=${((await server.query("SELECT @@socket AS path")) as any)[0].path}`,
      untrusted: urlOf("app:secret@localhost", "tls=true"),
      password: urlOf("app:wrong@127.0.0.1", "ssl-mode=REQUIRED"),
      missing: urlOf("app:secret@127.0.0.1", "ssl-mode=REQUIRED").replace(name, "missing"),
    };
    const names = Object.keys(connections);
    const jobs = Object.fromEntries(names.map((job) => [job, { sql: { connection: job, statements: "DO 1" } }]));
    const gateway = await startGateway();
    await serveFile(gateway, writeFile({ app: "shop", connections, jobs }, "tickgate.yaml", folder));
    const errors: Record<string, unknown> = {};
    for (const job of names) {
      const [id] = await gateway.enqueue(job);
      errors[job] = (await afterAttempt(gateway, id, "lastAttempt { error { code message } }")).lastAttempt.error;
    }
    expect(errors).toMatchObject({
      ...{ required: null, jdbc: null, certified: null, socket: null },
      untrusted: { message: expect.stringContaining("not from a trusted authority") },
      password: { code: "ER_ACCESS_DENIED_ERROR" },
      missing: { code: "ER_DBACCESS_DENIED_ERROR", message: expect.stringMatching(/to database 'missing'$/) },
    });
  });

  it("trusts an authority that Node is given", async () => {
    const gateway = await startGatewayProcess({
      database: { url: urlOf("app:secret@localhost", "tls=true") } as any,
      env: { NODE_EXTRA_CA_CERTS: file("ca.pem") },
    });
    expect(await gateway.one("{ eventCursor }")).toMatch(/^event_/);
  });

  it("refuses a certificate of the right authority for another host", async () => {
    certify("elsewhere", "ca");
    for (const kind of ["pem", "key"]) copyFileSync(file(`elsewhere.${kind}`), file(`localhost.${kind}`));
    await server.query(server.isMariadb ? "FLUSH SSL" : "ALTER INSTANCE RELOAD TLS");
    expect(await tryToStart(urlOf("app:secret@localhost", "tls=true&ssl-ca=ca.pem"))).toMatch(/is for another host/);
    expect(await tryToStart(urlOf("app:secret@localhost", "ssl-mode=VERIFY_CA&ssl-ca=ca.pem"))).toBe("started");
  });
});
