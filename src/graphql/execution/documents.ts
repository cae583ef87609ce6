import { hash } from "node:crypto";
import { validate, type DocumentNode, type GraphQLError, type GraphQLSchema } from "graphql";
import { LRUCache } from "lru-cache";
import { screenDocument } from "../limits/document";

export class Documents {
  /** By the SHA-256 of their text, which is all that Apollo Server asks for one by. */
  private readonly parsed = new LRUCache<string, DocumentNode>({ maxSize: 300_000 });
  private readonly errors = new WeakMap<DocumentNode, readonly GraphQLError[]>();

  constructor(private readonly schema: GraphQLSchema) {}

  /** Throws a syntax error, or the refusal of a document that would take long to validate. */
  parse(query: string): DocumentNode {
    const key = hash("sha256", query);
    const document = this.parsed.get(key) ?? screenDocument(query);
    this.parsed.set(key, document, { size: query.length + 100 });
    return document;
  }

  errorsIn(document: DocumentNode): readonly GraphQLError[] {
    const errors = this.errors.get(document) ?? validate(this.schema, document);
    this.errors.set(document, errors);
    return errors;
  }

  /** A document that `parse` has lately seen, if it is valid. */
  validByHash(sha256: string): DocumentNode | undefined {
    const document = this.parsed.get(sha256);
    return document && this.errorsIn(document).length === 0 ? document : undefined;
  }
}
