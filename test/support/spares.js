/** What `migrated-database.ts` keeps from one test file to the next. A worker loads a .js file only once. */
module.exports = { template: null, databases: [] };
