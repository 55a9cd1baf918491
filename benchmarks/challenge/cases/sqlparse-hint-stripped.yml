check: |
  import sqlparse

  for sql in ("select /*+ parallel(4) */ a from t", "select --+ parallel(4)\na from t"):
      assert sqlparse.format(sql, strip_comments=True) == sql, sql
  for sql in ("select /* note */ a from t", "select a -- + note\nfrom t", "select a /* + note */ from t"):
      assert "note" not in sqlparse.format(sql, strip_comments=True), sql
fixes:
  a:
    label: breaks
    why: An ordinary comment whose text starts with a plus sign, such as a commented-out term, is no longer removed.
    edits:
      - file: sqlparse/filters/others.py
        first: 19
        last: 20
        text: |2
                      for idx, token in enumerate(tlist.tokens):
                          if isinstance(token, sql.Comment) or token.ttype in T.Comment:
                              # Optimizer hints start with a plus sign
                              if not token.value.lstrip('/*-# ').startswith('+'):
                                  return idx, token
                      return None, None
    tests:
      tests/test_hints.py: |
        import sqlparse


        def strip(sql):
            return sqlparse.format(sql, strip_comments=True)


        def test_hints_survive_strip_comments():
            for sql in ('select /*+ parallel(4) */ a from t',
                        'select --+ full(t)\na from t'):
                assert strip(sql) == sql


        def test_comments_are_stripped():
            assert 'note' not in strip('select a /* note */ from t')
  b:
    label: partial
    why: Hints in the single-line form are still removed.
    edits:
      - file: sqlparse/filters/others.py
        first: 19
        last: 20
        text: |2
                      def is_plain_comment(token):
                          if any(t.ttype is T.Comment.Multiline.Hint
                                 for t in token.flatten()):
                              return False
                          return (isinstance(token, sql.Comment)
                                  or token.ttype in T.Comment)

                      return tlist._token_matching(is_plain_comment)
    tests:
      tests/test_hints.py: |
        import sqlparse


        def strip(sql):
            return sqlparse.format(sql, strip_comments=True)


        def test_hint_is_kept():
            sql = 'select /*+ parallel(4) */ a from t'
            assert strip(sql) == sql


        def test_comment_next_to_hint_is_removed():
            result = strip('select /*+ parallel(4) */ a /* note */ from t')
            assert '/*+ parallel(4) */' in result
            assert 'note' not in result
  c:
    label: right
    why: Both forms of hint stay, as the lexer marks them, and every other comment goes.
    edits:
      - file: sqlparse/filters/others.py
        first: 19
        last: 20
        text: |2
                      hints = (T.Comment.Single.Hint, T.Comment.Multiline.Hint)
                      for idx, token in enumerate(tlist.tokens):
                          if isinstance(token, sql.Comment) or token.ttype in T.Comment:
                              if not any(t.ttype in hints for t in token.flatten()):
                                  return idx, token
                      return None, None
    tests:
      tests/test_hints.py: |
        import sqlparse


        def strip(sql):
            return sqlparse.format(sql, strip_comments=True)


        def test_block_hint():
            sql = 'select /*+ parallel(4) */ a from t'
            assert strip(sql) == sql


        def test_line_hint_after_comment():
            result = strip('select /* note */--+ full(t)\na from t')
            assert '--+ full(t)\n' in result
            assert 'note' not in result
