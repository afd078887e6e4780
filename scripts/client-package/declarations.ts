/**
 * The client's type declarations. What it takes from the server, in server-types.ts, is written out in
 * full, so that they need none of the server's files or dependencies.
 */
import { basename, join } from 'node:path';
import ts from 'typescript';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';

const CLIENT = join(PACKAGE_ROOT, 'src/client/');

const { config } = ts.readConfigFile(join(PACKAGE_ROOT, 'tsconfig.json'), ts.sys.readFile);
const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, PACKAGE_ROOT);
const program = ts.createProgram([join(CLIENT, 'index.ts')], {
  ...options,
  declaration: true,
  emitDeclarationOnly: true,
});
const checker = program.getTypeChecker();

function members(type: ts.Type): string[] {
  return [
    ...type.getProperties().map((field) => {
      const comment = ts.displayPartsToString(field.getDocumentationComment(checker));
      const name = /^\w+$/.test(field.name) ? field.name : `'${field.name}'`;
      const optional = field.flags & ts.SymbolFlags.Optional ? '?' : '';
      return `${comment && `/** ${comment} */\n`}${name}${optional}: ${spellOut(checker.getTypeOfSymbol(field))};`;
    }),
    ...checker.getIndexInfosOfType(type).map((index) => `[key: ${spellOut(index.keyType)}]: ${spellOut(index.type)};`),
  ];
}

/** The type in terms of the language's own. */
function spellOut(type: ts.Type): string {
  if (type.flags & ts.TypeFlags.Boolean) return 'boolean';
  if (type.isUnion()) return type.types.map(spellOut).join(' | ');
  if (['Array', 'ReadonlyArray', 'Uint8Array'].includes(type.symbol?.name)) {
    return `${type.symbol.name}<${checker
      .getTypeArguments(type as ts.TypeReference)
      .slice(0, 1)
      .map(spellOut)}>`;
  }
  if (type.symbol?.name === 'ArrayBuffer' || !(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)))
    return checker.typeToString(type);
  return `{\n${members(type).join('\n').replace(/^/gm, ' ')}\n}`;
}

function selfContained(file: ts.SourceFile): string {
  return checker
    .getExportsOfModule(checker.getSymbolAtLocation(file) as ts.Symbol)
    .map(
      (each) =>
        `export type ${each.name} = ${spellOut(checker.getDeclaredTypeOfSymbol(checker.getAliasedSymbol(each)))};\n`,
    )
    .join('');
}

/** Each declaration file's text, by its name. */
export function clientDeclarations(): Map<string, string> {
  const declarations = new Map<string, string>();
  for (const file of program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(CLIENT))) {
    const { diagnostics } = program.emit(file, (path, text) =>
      declarations.set(basename(path), file.fileName === join(CLIENT, 'server-types.ts') ? selfContained(file) : text),
    );
    if (diagnostics[0])
      throw new Error(`${file.fileName}: ${ts.flattenDiagnosticMessageText(diagnostics[0].messageText, '\n')}`);
  }
  return declarations;
}
