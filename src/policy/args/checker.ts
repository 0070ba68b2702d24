import type { Value } from "../../cel/index.js";
import type { Json, JsonObject } from "../../protocol/json.js";
import type { ArgumentSchema, CheckedArguments, InvalidArguments } from "../model.js";
import { admit } from "./admit.js";
import { applying, expand, type Nodes, partsOf, passedTests } from "./applicable.js";
import { Rejection, resetBudget } from "./budget.js";
import { withBranchDefaults, withCertainDefaults } from "./defaults.js";
import { maskObject } from "./mask.js";
import type { SchemaNode } from "./node.js";
import type { SchemaGraph } from "./read.js";
import { Validation } from "./validation.js";

/** Checks values against a schema that has been read without problems. */
export class ArgumentValidator implements ArgumentSchema {
  readonly #graph: SchemaGraph;
  readonly #hasDefaults: boolean;
  readonly #hasBranches: boolean;
  readonly #hasSecrets: boolean;

  constructor(graph: SchemaGraph) {
    this.#graph = graph;
    this.#hasDefaults = graph.nodes.some((node) => node.default !== undefined);
    this.#hasBranches = graph.nodes.some((node) => node.anyOf ?? node.oneOf ?? node.conditionals);
    this.#hasSecrets = graph.nodes.some((node) => node.writeOnly);
  }

  check(args: JsonObject): CheckedArguments | InvalidArguments {
    return this.checkAgainst(this.#graph.root, args);
  }

  /** Defaults go in first, so that the value which is validated is the one that runs. */
  checkAgainst<T extends Json>(
    node: SchemaNode,
    given: T,
  ): { valid: true; json: T; value: Value } | InvalidArguments {
    const validation = new Validation(this.#graph.nodes);
    try {
      let json = given;
      if (this.#hasDefaults) json = withCertainDefaults(node, json);
      if (this.#hasDefaults && this.#hasBranches) json = withBranchDefaults(node, json, validation);
      const fault = validation.fault(node, json);
      if (fault) return { valid: false, ...fault };
      return { valid: true, json, value: admit([node], json, validation, true) };
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      return { valid: false, argument: validation.argument, cause: error.message };
    }
  }

  mask(args: JsonObject): JsonObject {
    if (!this.#hasSecrets) return structuredClone(args);
    const { root, nodes } = this.#graph;
    const validation = new Validation(nodes);
    if (validation.matches(root, args)) {
      return maskObject([root], args, (speaking, value) => {
        const parts = applying(speaking, value, validation, "all");
        return [...parts, ...passedTests(parts, value, validation)];
      });
    }
    // Invalid arguments take no branch, so what any branch would hide is hidden.
    resetBudget();
    return maskObject([root], args, (speaking): Nodes => expand(speaking, partsOf));
  }
}
