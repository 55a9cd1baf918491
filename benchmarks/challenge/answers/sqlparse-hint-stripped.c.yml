edits: []
tests:
  tests/test_strip_comments_hints.py: |
    import pytest

    import sqlparse


    @pytest.mark.parametrize('sql', [
        'select /*+ parallel(4) */ a from t',
        'select/*+ parallel(4) */a from t',
        'select --+ full(t)\na from t',
        'select /*+ full(t)\n  parallel(4) */\n  a\nfrom t',
        'select /*+ full(t) */ /*+ parallel(4) */ a from t',
        '/*+ SeqScan(t) */ select a from t',
        'insert /*+ append */ into t values (1)',
        'select a from (select /*+ no_merge */ a from t) x',
        'select 1 /*+ parallel(4) */',
    ])
    def test_hinted_statement_is_unchanged(sql):
        assert sqlparse.format(sql, strip_comments=True) == sql


    @pytest.mark.parametrize('options', [
        {},
        {'strip_whitespace': True},
        {'reindent': True},
        {'reindent_aligned': True},
    ])
    @pytest.mark.parametrize('comments', [
        '/*+ full(t) */ /* note */',
        '/*+ full(t) *//* note */',
        '/* note */ /*+ full(t) */',
        '-- note\n/*+ full(t) */\n-- note\n',
    ])
    def test_comments_next_to_hint_are_stripped(comments, options):
        sql = 'select {} a from t'.format(comments)
        res = sqlparse.format(sql, strip_comments=True, **options)
        assert res.split() == 'select /*+ full(t) */ a from t'.split()


    def test_line_hint_keeps_its_line_break():
        sql = 'select --+ full(t)\n-- note\na from t'
        res = sqlparse.format(sql, strip_comments=True, strip_whitespace=True)
        first, rest = res.split('\n', 1)
        assert first == 'select --+ full(t)'
        assert rest.strip() == 'a from t'
