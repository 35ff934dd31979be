"""The HTML report's style sheet."""

CSS = """
:root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1b2027;--soft:#57606c;
--rule:#d8dce2;--grid:#eaecf0;--pass:#15733b;--warn:#8a5a00;--fail:#c42b23;--blue:#1667c4;
--over:#c4321c;--under:#175fb8;--empty:#b4bac3;--odd:#f2c230}
@media (prefers-color-scheme:dark){:root{--page:#0f1217;--card:#191d24;--ink:#e6e9ee;
--soft:#a0a9b6;--rule:#353c47;--grid:#262c35;--pass:#58cc85;--warn:#e6b450;--fail:#ff8177;
--blue:#6cb2ff;--over:#ff8a66;--under:#5cadff;--empty:#565e6b}}
*{box-sizing:border-box}
body{margin:0 auto;padding:24px 16px;max-width:1020px;background:var(--page);color:var(--ink);
font:15px/1.5 system-ui,-apple-system,"Segoe UI",Roboto,"Liberation Sans",sans-serif;
overflow-wrap:anywhere}
code,pre{font-family:ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace}
code{font-size:.9em;padding:1px 4px;border-radius:4px;background:var(--grid)}
pre{font-size:13px;margin:12px 0;padding:10px 12px;border-radius:6px;background:var(--page);
overflow-x:auto;white-space:pre-wrap}
.aligned{white-space:pre}
p{margin:8px 0}
.pass{--tone:var(--pass)}.warn{--tone:var(--warn)}.fail{--tone:var(--fail)}
header,.result{background:var(--card);border:1px solid var(--rule);border-radius:8px;
border-left:4px solid var(--tone)}
header{padding:14px 20px;border-left-width:8px}
header p,header ol{margin:4px 0}
a{color:var(--ink);text-decoration-color:var(--soft)}
h1{margin:0;font-size:26px;line-height:1.25;color:var(--tone)}
h2{margin:26px 0 10px;font-size:17px}
.blocker{font-weight:600}
.soft,footer{color:var(--soft);font-size:13px;font-weight:400}
footer{margin-top:24px}
.result{margin:8px 0;padding:10px 16px}
summary{cursor:pointer}
summary::marker{color:var(--soft)}
.status{color:var(--tone);font-weight:700;font-size:13px;margin-right:6px;white-space:nowrap}
.finding{display:block}
.result[open]:not(.pass) .finding{font-size:16px;margin-top:2px}
.cause{display:flex;flex-wrap:wrap;width:fit-content;
gap:6px 28px;margin:12px 0;padding:10px 14px;border-radius:6px;
border:1px solid var(--blue);background:color-mix(in srgb,var(--blue) 8%,transparent)}
.cause dt{font-size:12px;color:var(--soft)}
.cause dd{margin:0;font-weight:600;font-size:16px}
.cause code{padding:0;background:none}
.panels{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,340px),1fr));
gap:16px 32px;margin:14px 0}
.panels>*{min-width:0}
table{border-collapse:collapse;width:100%;font-size:14px;font-variant-numeric:tabular-nums;
margin-bottom:12px}
th,td{padding:3px 8px;text-align:right;border-bottom:1px solid var(--grid)}
td:not(.soft){white-space:nowrap}
th{border-color:var(--rule)}
.paper{overflow-x:auto;margin:14px 0;overflow-wrap:normal}
.paper table{width:auto;min-width:min(100%,640px);border-block:2px solid var(--soft)}
.paper th{border-color:var(--soft)}.paper td{border:0}
caption{text-align:left;padding-bottom:6px}
figure{margin:0}
figcaption{font-weight:600;font-size:14px}
figure>svg{display:block;width:100%;max-width:520px;overflow:visible;font-size:13px}
text{fill:var(--soft)}
.legend{display:flex;flex-wrap:wrap;gap:2px 16px;margin:4px 0 0;padding:0;font-size:13px}
.legend li{display:flex;gap:6px}
.legend svg{flex:none;width:26px;height:19px}
.grid{stroke:var(--grid)}
.frame{fill:none;stroke:var(--rule)}
.line{fill:none;stroke:var(--pen);stroke-width:2;stroke-linecap:round;stroke-linejoin:round}
.mark{fill:var(--pen);stroke:var(--pen);stroke-width:1.5}
.data,.field,.remedy{--pen:var(--blue)}.wrong{--pen:var(--fail)}.plain{--pen:var(--ink)}
.warn .remedy,.pass .remedy{--pen:var(--pass)}
.thin{stroke-width:1.3}.thick{stroke-width:3.5;stroke-opacity:.75}
.guide{--pen:var(--soft);stroke-width:1.5;stroke-dasharray:5 5}
.zero{--pen:var(--soft);stroke-width:.7}
.hollow{fill:var(--card);stroke:var(--soft)}
.worst{fill:none;stroke:var(--ink)}
.floor{fill:var(--soft);fill-opacity:.16;stroke:none}
.cells{shape-rendering:crispEdges}
.over{fill:var(--over)}.under{fill:var(--under)}.blank{fill:var(--card)}
.empty{fill:var(--empty);stroke:none}.infinite{fill:var(--ink);stroke:none}
.nan{fill:var(--odd);stroke:none}
@media (max-width:480px){body{padding:10px 8px}header,.result{padding:10px}h1{font-size:21px}
pre{font-size:12px}}
@media print{.result{break-inside:avoid}}
"""
