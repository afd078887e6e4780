import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import type { FastifySchemaCompiler } from 'fastify';
import { ADDRESS_PATTERN } from '../mail/address.ts';
import { NAME_PATTERN } from './schemas.ts';

const MAX_DEPTH = 64;

/** Names the first place that holds what PostgreSQL cannot store, and says what that is. */
export function findUnstorable(value: unknown, depth = 0): string | undefined {
  if (typeof value === 'string') {
    return value.isWellFormed() && !value.includes('\0') ? undefined : ' must not hold a NUL or a lone surrogate';
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth === MAX_DEPTH) return ` must not be nested more than ${MAX_DEPTH} deep`;
  if (Array.isArray(value)) {
    // `for…in` would make a string of each index, which is slow.
    for (let index = 0; index < value.length; index++) {
      const problem = findUnstorable(value[index], depth + 1);
      if (problem) return `.${index}${problem}`;
    }
    return undefined;
  }
  for (const name in value) {
    const problem = findUnstorable(name) ?? findUnstorable((value as Record<string, unknown>)[name], depth + 1);
    if (problem) return `.${name.slice(0, 40)}${problem}`;
  }
  return undefined;
}

function explain({ instancePath, keyword, params, message }: ErrorObject): string {
  const field = instancePath.replaceAll('/', '.');
  if (keyword === 'required') return `${field}.${params.missingProperty} is required`;
  if (keyword === 'additionalProperties')
    return `${field}.${params.additionalProperty.slice(0, 40)} is not a known field`;
  if (keyword === 'enum') return `${field} must be one of ${params.allowedValues.join(', ')}`;
  if (params.pattern === NAME_PATTERN) return `${field} must have no control character, and no space at either end`;
  if (params.pattern === ADDRESS_PATTERN) return `${field} must be an email address alone, such as name@example.com`;
  return `${field} ${message}`;
}

/** A query string is all text, so its types are coerced. A JSON body's are not. */
export function validatorCompiler(): FastifySchemaCompiler<object> {
  // TypeBox makes only valid schemas, and checking that would delay a server's first request.
  const options = { useDefaults: true, strict: false, validateFormats: false, validateSchema: false };
  const exact = new Ajv(options);
  const coercing = new Ajv({ ...options, coerceTypes: true });

  return ({ schema, httpPart }) => {
    // Compiled at first use, which keeps the server's start short.
    let validate: ValidateFunction | undefined;
    return (input) => {
      validate ??= (httpPart === 'body' ? exact : coercing).compile(schema);
      const value = input ?? {};
      const problem = findUnstorable(value) ?? (validate(value) ? undefined : validate.errors?.map(explain)[0]);
      if (problem === undefined) return { value };
      return { error: new Error(problem.startsWith('.') ? problem.slice(1) : `The ${httpPart}${problem}`) };
    };
  };
}
