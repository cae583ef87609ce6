import { writeFileSync } from "node:fs";
import path from "node:path";
import { describeLocation, parseLocation, type MysqlLocation } from "../../src/database/location";
import { temporaryFolder } from "../support/folder";

const withOptions = (search: string, folder?: string) =>
  parseLocation(`mysql://user:secret@db.internal/jobs?${search}`, folder) as MysqlLocation;

const ENCRYPTED = { rejectUnauthorized: false, verifyIdentity: false };
const AUTHORITY = { rejectUnauthorized: true, verifyIdentity: false };
const NAME = { rejectUnauthorized: true, verifyIdentity: true };

test.each([
  ["db.internal/jobs", false],
  ["127.0.0.1.example.com/jobs", false],
  ["db.internal/jobs?tls=true", false],
  ["db.internal/jobs?tls=false&allowPublicKeyRetrieval=true", true],
  ["127.0.0.1/jobs", true],
  ["LocalHost/jobs", true],
  ["[::1]:3307/jobs", true],
  ["localhost/jobs?allowPublicKeyRetrieval=false", false],
])("the server's key is fetched unchecked only on loopback or on request: %s", (rest, allowPublicKeyRetrieval) => {
  expect(parseLocation(`mysql://user:secret@${rest}`)).toMatchObject({ allowPublicKeyRetrieval });
});

test.each([
  ["", false],
  ["tls=false", false],
  ["ssl-mode=DISABLED", false],
  ["useSSL=false&serverTimezone=UTC&characterEncoding=utf8", false],
  ["reconnect=true&connection_limit=5&charset=utf8mb4", false],
  ["rewriteBatchedStatements=true&zeroDateTimeBehavior=convertToNull&cachePrepStmts=true", false],
  ["parseTime=True&loc=Local&timeout=5s&collation=utf8mb4_bin", false],
  ["ssl_disabled=True", false],
  ["ssl_disabled=False&ssl_verify_cert=true", AUTHORITY],
  ["ssl-mode=REQUIRED", ENCRYPTED],
  ["sslMode=preferred", ENCRYPTED],
  ["sslmode=require", ENCRYPTED],
  ["tls=skip-verify", ENCRYPTED],
  ["sslaccept=accept_invalid_certs", ENCRYPTED],
  ['ssl={"rejectUnauthorized":false}', ENCRYPTED],
  ["useSSL=true&requireSSL=true&verifyServerCertificate=false", ENCRYPTED],
  ["ssl_mode=VERIFY_CA", AUTHORITY],
  ["useSSL=true&verifyServerCertificate=true", AUTHORITY],
  ["tls=true", NAME],
  ["ssl=true", NAME],
  ["sslaccept=strict", NAME],
  ["sslmode=verify-full", NAME],
  ["ssl-mode=VERIFY_IDENTITY", NAME],
  ["ssl-mode=REQUIRED&tls=true", NAME],
  ["ssl_verify_cert=true&ssl_verify_identity=true", NAME],
  ['ssl={"rejectUnauthorized":true,"minVersion":"TLSv1.2"}', { ...NAME, minVersion: "TLSv1.2" }],
])("?%s asks for the TLS that its own client would use, or stricter", (search, tls) => {
  expect(withOptions(search).tls).toEqual(tls);
});

test("certificates are read from the folder given, and a lone sslcert is the authority's", () => {
  const folder = temporaryFolder();
  const pem = (name: string) => `-----BEGIN ${name}-----`;
  for (const name of ["ca", "cert", "key"]) writeFileSync(path.join(folder, name), pem(name));
  writeFileSync(path.join(folder, "der"), Buffer.from([0x30, 0x82]));
  const tlsOf = (search: string) => withOptions(search, folder).tls;

  expect(tlsOf("ssl-ca=ca")).toEqual({ ...AUTHORITY, ca: pem("ca") });
  expect(tlsOf("sslcert=ca&sslaccept=strict")).toEqual({ ...NAME, ca: pem("ca") });
  expect(tlsOf("ssl-cert=cert&ssl-key=key")).toEqual({ ...ENCRYPTED, cert: pem("cert"), key: pem("key") });
  expect(() => tlsOf("ssl-ca=ca&ssl-cert=cert")).toThrow("needs both ssl-cert and ssl-key");
  expect(() => tlsOf("ssl-ca=ca&tls=false")).toThrow("turns TLS off");
  expect(() => tlsOf("ssl-ca=der")).toThrow(/ssl-ca, whose file .*der" is not PEM/);
  expect(() => tlsOf("ssl-ca=none")).toThrow(/ssl-ca, whose file .*none" cannot be read \(ENOENT\)/);
});

test.each([
  "mysql://user:secret@localhost/jobs?socketPath=/run/db.sock",
  "mysql2://user:secret@localhost/jobs?socket=(/run/db.sock)",
  "mysql+pymysql://user:secret@/jobs?unix_socket=%2Frun%2Fdb.sock",
  "jdbc:mariadb://localhost/jobs?user=user&password=secret&socket=/run/db.sock",
])("%s names a socket", (url) => {
  const location = parseLocation(url);
  expect(location).toMatchObject({ password: "secret" });
  expect(describeLocation(location)).toBe("mysql://user@localhost:3306/jobs?socket=/run/db.sock");
});

test.each([
  ["tls=yes", "tls, whose value is unknown"],
  ["tls", "tls, whose value is unknown"],
  ["ssl-mode=constructor", "ssl-mode, whose value is unknown"],
  ["tls=true&TLS=false", "TLS, that is given twice"],
  ["tls=true&ssl-mode=DISABLED", "turns TLS off"],
  ['ssl={"pfx":"x"}', "ssl, that must be true, false, or JSON with any of rejectUnauthorized"],
  ["serverTimezone=Asia/Shanghai", "serverTimezone, that must be UTC"],
  ["loc=Asia%2FShanghai", "loc, that must be UTC"],
  ["ssl_disabled=true&tls=true", "turns TLS off"],
  ["multipleStatements=true", "multipleStatements, that is unknown"],
  ["rest-of-password@host/jobs", "has an option that is unknown"],
])("?%s is refused with the reason", (search, reason) => {
  expect(() => withOptions(search)).toThrow(reason);
});
