import {Markup} from './markup.js'

/** A node's panel is shown when it is the target of the address, so the page needs no script. */
export const STYLES = new Markup(`
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2330; --faint: #667085; --line: #cfd4dc }
@media (prefers-color-scheme: dark) { :root { --page: #14171c; --card: #1d2128; --ink: #e6e9ef; --faint: #98a2b3; --line: #414957 } }
.success, .taken { --tone: #1a9651 } .error, .crashed { --tone: #dc3545 } .waiting { --tone: #c28100 }
.running, .new { --tone: #2478e0 } .canceled { --tone: var(--faint) } .idle { --tone: var(--line) }
body { max-width: 1280px; margin: 0 auto; padding: 24px; background: var(--page); color: var(--ink); font: 14px/1.5 system-ui, sans-serif }
h1 { margin: 0; font-size: 22px } h2 { margin: 0 0 8px; font-size: 15px } h1, h2, p { overflow-wrap: anywhere }
a { color: inherit } p { margin: 4px 0 } small, .faint { color: var(--faint); font-weight: 400 }
.status { padding: 2px 10px; border-radius: 12px; background: var(--tone); color: #fff; font-size: 13px; vertical-align: middle }
.card { margin-top: 16px; padding: 16px; border: 1px solid var(--line); border-radius: 10px; background: var(--card); overflow: auto }
.fault { padding-left: 10px; border-left: 3px solid var(--tone); white-space: pre-wrap }
.halves { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 0 16px; align-items: start }
svg { display: block; margin: auto }
.edge { fill: none; stroke: var(--line); stroke-width: 1.5 } .edge.taken { stroke: var(--tone); stroke-width: 2.5 } .beneath { stroke-dasharray: 5 4 }
.node rect { fill: var(--card); stroke: var(--tone); stroke-width: 2 } .node:is(:hover, :focus) rect { stroke-width: 4 }
.branch { fill: var(--faint); font-size: 11px; paint-order: stroke; stroke: var(--card); stroke-width: 3 } .node { outline: 0 }
.node text { fill: var(--faint); font-size: 12px } .node .name { font-size: 12px; font-weight: 600 } .node:not(.idle) .name { fill: var(--ink) }
table { width: 100%; border-collapse: collapse } td { padding: 3px 6px; white-space: nowrap } td:first-child { min-width: 9em; white-space: normal; overflow-wrap: anywhere } td:nth-child(n + 3) { text-align: right }
.turn { padding-top: 0; font-size: 12px; white-space: normal; overflow-wrap: anywhere }
.track { width: 35% } .bar { height: 10px; min-width: 3px; border-radius: 3px; background: var(--tone) }
.panel, .panels:has(:target) .first { display: none } .first, .panels .panel:target { display: block }
.panel { scroll-margin-top: 50vh }
@media (max-width: 900px) { body { padding: 12px } .panels { order: -1 } .panel { scroll-margin-top: 32px } }
summary { cursor: pointer } pre { margin: 6px 0; padding: 8px; border-radius: 6px; background: var(--page); white-space: pre-wrap; overflow-wrap: anywhere }
`)
