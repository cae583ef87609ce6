import { MysqlQueryRunner } from "typeorm/driver/mysql/MysqlQueryRunner";
import { startGateway } from "../support/gateway";

it("outlives a connection that tells of several errors, as one with TLS does when the server has hung up", async () => {
  const connect = jest.spyOn(MysqlQueryRunner.prototype, "connect");
  const gateway = await startGateway();
  const connection = await connect.mock.results.at(-1)!.value;
  connect.mockRestore();

  for (const message of ["write EPIPE", "read ECONNRESET"]) connection.emit("error", new Error(message));
  connection.destroy();

  await gateway.createJob("mail");
  expect(await gateway.enqueue("mail")).toEqual(["task_1"]);
});
