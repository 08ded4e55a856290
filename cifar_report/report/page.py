def render_report(run): return {}
