import { APP, startGateway, type TestGateway } from "../support/gateway";

async function found(api: TestGateway, list: "jobs" | "schedules", search: string): Promise<string[]> {
  const query = `query ($search: String) { ${list}(filter: { app: "${APP}", search: $search }) { nodes { name } } }`;
  return (await api.one(query, { search })).nodes.map(({ name }: any) => name).sort();
}

/** Each text, and the other ways to type it. */
const SPELLINGS = [
  ["İstanbul", "istanbul", "ISTANBUL", "İSTANBUL", "İstanbul".toLowerCase()],
  ["Diyarbakır", "DİYARBAKIR", "diyarbakir"],
  ["ΟΔΟΣ", "οδος", "οδοσ", "Οδος", "ΔΟΣ"],
  ["ΚΟΣΜΟΣ", "ΚΟΣ", "κος"],
  ["STRAẞE", "straße"],
  ["Москва", "МОСКВА"],
  ["თბილისი", "თბილისი".toUpperCase()],
  ["𐐀𐐁", "𐐨𐐩"],
  ["上海 🚚", "海 🚚"],
];

describe("a search", () => {
  it("finds jobs and schedules in any letter case of any script", async () => {
    const api = await startGateway();
    for (const [at, [text]] of SPELLINGS.entries()) {
      await api.createJob(`n${at}`, { displayName: text });
      await api.createSchedule(`n${at}`, { description: `To ${text}.`, steps: [{ name: "only", job: `n${at}` }] });
    }
    for (const [at, spellings] of SPELLINGS.entries()) {
      for (const search of spellings) {
        const names = [await found(api, "jobs", search), await found(api, "schedules", search)];
        expect({ search, names }).toEqual({ search, names: [[`n${at}`], [`n${at}`]] });
      }
    }
  });

  it("takes every sign as text, and keeps accents apart", async () => {
    const api = await startGateway();
    const signs = [..."!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~é😀"];
    for (const [at, sign] of signs.entries()) await api.createJob(`n${at}`, { description: `a ${sign}b` });
    await api.createJob("plain", { description: "a eb\nsecond line" });
    for (const [at, sign] of signs.entries()) expect(await found(api, "jobs", `A ${sign}B`)).toEqual([`n${at}`]);
    expect(await found(api, "jobs", " B\nSECOND ")).toEqual(["plain"]);
    for (const search of ["a\0", "\ud800"]) expect(await found(api, "jobs", search)).toEqual([]);
    for (const search of [" ", "\u0307"]) expect(await found(api, "jobs", search)).toHaveLength(signs.length + 1);
  });

  it("finds the longest description by its whole text, and nothing by a longer one", async () => {
    const api = await startGateway();
    const description = "İ".repeat(7999) + "Σ";
    await api.createJob("long", { description });
    expect(await found(api, "jobs", "i".repeat(7999) + "ς")).toEqual(["long"]);
    expect(await found(api, "jobs", "i".repeat(7999) + "x")).toEqual([]);
    expect(await found(api, "jobs", description.repeat(100))).toEqual([]);
  });
});
