edits: []
tests:
  tests/test_strip_comments_hint_after_comment.py: |
    import pytest

    import sqlparse


    @pytest.mark.parametrize('sql, expected', [
        ('select -- note\n/*+ parallel(4) */ a from t',
         'select /*+ parallel(4) */ a from t'),
        ('select /* note */ /*+ parallel(4) */ a from t',
         'select /*+ parallel(4) */ a from t'),
        ('-- note\n/*+ SeqScan(t) */\nselect a from t',
         '/*+ SeqScan(t) */ select a from t'),
        ('select /* note */\n--+ full(t)\na from t',
         'select --+ full(t) a from t'),
    ])
    def test_hint_after_ordinary_comment_is_kept(sql, expected):
        # "strip_comments also removes optimiser hints": they have to stay,
        # "since a hint alters how it runs".
        res = sqlparse.format(sql, strip_comments=True)
        assert res.split() == expected.split()
  tests/test_strip_comments_hints.py: |
    import pytest

    import sqlparse


    @pytest.mark.parametrize('sql', [
        'select /*+ parallel(4) */ a from t',
        'select/*+parallel(4)*/a from t',
        'select /*+ full(t)\n  parallel(4) */ a from t',
        'select --+ full(t)\na from t',
        'select # + full(t)\na from t',
        '/*+ SeqScan(t) */ select a from t',
        'insert /*+ append */ into t select /*+ full(u) */ a from u',
        'select a from (select /*+ no_merge */ a from t) x',
        'select /*+ full(t) */ /*+ parallel(4) */ a from t',
        'select a from t /*+ full(t) */',
    ])
    def test_statement_with_hint_is_unchanged(sql):
        assert sqlparse.format(sql, strip_comments=True) == sql


    @pytest.mark.parametrize('sql', [
        'select /*+ full(t) */ /* note */ a from t',
        'select /*+ full(t) *//* note */ a from t',
        'select /*+ full(t) */\n-- note\na from t',
        'select /*+ full(t) */ a /* 1 + 1 */ from t -- note',
    ])
    def test_comment_after_hint_is_stripped(sql):
        res = sqlparse.format(sql, strip_comments=True)
        assert res.split() == 'select /*+ full(t) */ a from t'.split()


    @pytest.mark.parametrize('option', ['reindent', 'reindent_aligned',
                                        'strip_whitespace'])
    @pytest.mark.parametrize('hint', ['/*+ full(t) */', '--+ full(t)\n'])
    def test_hint_is_kept_with_other_options(option, hint):
        sql = f'select {hint} a, b /* note */ from t'
        res = sqlparse.format(sql, strip_comments=True, **{option: True})
        assert hint in res
        assert 'note' not in res
  tests/test_strip_comments_plus_sign.py: |
    import pytest

    import sqlparse


    @pytest.mark.parametrize('sql, expected', [
        ('select a /* +1 for the header */ from t', 'select a from t'),
        ('select a\n-- + b\nfrom t', 'select a from t'),
        ('-- +-------+\nselect a from t', 'select a from t'),
        ('---+---+---\nselect a from t', 'select a from t'),
    ])
    def test_ordinary_comment_starting_with_plus_is_stripped(sql, expected):
        # Only a plus sign directly after the comment opener makes a hint.
        res = sqlparse.format(sql, strip_comments=True)
        assert res.split() == expected.split()
