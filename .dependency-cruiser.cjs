// A folder imports only from those after it in this list.
const layers = [
  'testing',
  'roles',
  'http',
  'hypervisor',
  'runtime',
  'packages',
  'nodes',
  'outbound',
  'store',
  'transport',
  'sandbox',
  'engine',
  'expressions',
  'workflow',
  'config',
  'support',
]
const folders = (...names) => `^src/lib/(${names.join('|')})/`
const packages = (...names) => `node_modules/(${names.join('|')})/`
const rule = (name, from, to) => ({name, severity: 'error', from, to})

module.exports = {
  forbidden: [
    ...layers.map((layer, index) =>
      rule(
        `${layer}-imports-downwards`,
        {path: folders(layer)},
        {path: ['^src/commands/', folders('cli', ...layers.slice(0, index))]},
      ),
    ),
    rule(
      'nodes-store-and-transport-are-apart',
      {path: folders('nodes', 'store', 'transport')},
      {
        path: folders('nodes', 'store', 'transport'),
        pathNot: '^src/lib/$1/',
      },
    ),
    rule('outbound-only-calls-out', {path: folders('outbound')}, {path: folders('store', 'transport', 'sandbox')}),
    rule(
      'only-transports-cross-processes',
      {path: '^src/', pathNot: folders('transport', 'hypervisor')},
      {
        path: [packages('bull', 'ioredis'), '^(node:)?cluster$'],
      },
    ),
    rule(
      'only-the-cli-knows-the-terminal',
      {path: '^src/lib/', pathNot: folders('cli')},
      {
        path: packages('@oclif/core', 'inquirer', 'chalk'),
      },
    ),
    rule('no-cycles', {path: '^src/'}, {circular: true}),
  ],
  options: {
    doNotFollow: {path: 'node_modules'},
    tsPreCompilationDeps: true,
    tsConfig: {fileName: 'tsconfig.json'},
    enhancedResolveOptions: {exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default']},
  },
}
