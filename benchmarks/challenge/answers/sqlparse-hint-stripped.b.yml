edits: []
tests:
  tests/test_hints_multiline.py: |
    import pytest

    import sqlparse


    @pytest.mark.parametrize('sql', [
        'select/*+ parallel(4) */a from t',
        'select /*+ parallel(4)\n full(t) */ a from t',
        'select /*+ parallel(4) */ /*+ full(t) */ a from t',
        'select a from (select /*+ full(t) */ b from t) x',
        'insert /*+ append */ into t values (1)',
        '/*+ SeqScan(t) */\nselect a from t',
        'select a from t /*+ full(t) */',
    ])
    def test_strip_comments_keeps_hint(sql):
        assert sqlparse.format(sql, strip_comments=True) == sql


    @pytest.mark.parametrize('comments', [
        '/*+ full(t) */ /* note */',
        '/*+ full(t) *//* note */',
        '/* note */ /*+ full(t) */',
        '/*+ full(t) */ -- note\n',
        '-- note\n/*+ full(t) */',
    ])
    @pytest.mark.parametrize('reindent', [False, True])
    def test_strip_comments_removes_comment_touching_hint(comments, reindent):
        sql = f'select {comments} a from t'
        res = sqlparse.format(sql, strip_comments=True, reindent=reindent)
        assert res.split() == 'select /*+ full(t) */ a from t'.split()


    @pytest.mark.parametrize('comment', ['/* + note */', '-- + note\n'])
    def test_strip_comments_removes_comment_resembling_hint(comment):
        res = sqlparse.format(f'select {comment} a from t', strip_comments=True)
        assert res.split() == ['select', 'a', 'from', 't']
  tests/test_hints_single_line.py: |
    import pytest

    import sqlparse


    @pytest.mark.parametrize('sql', [
        'select --+ parallel(4)\na from t',
        'select a from (select --+ full(t)\nb from t) x',
    ])
    def test_strip_comments_keeps_single_line_hint(sql):
        # "strip_comments also removes optimiser hints"
        # "Expected the statement unchanged, since a hint alters how it runs."
        # --+ is the single-line form of a hint, lexed as Comment.Single.Hint.
        assert sqlparse.format(sql, strip_comments=True) == sql
