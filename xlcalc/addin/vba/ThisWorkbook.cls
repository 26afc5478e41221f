Option Explicit

' Excel takes the function wizard's texts only while a workbook is showing, and at start-up none is.

Private WithEvents host As Application

Private Sub Workbook_Open()
    Set host = Application
    Describe
End Sub

Private Sub host_WorkbookActivate(ByVal Wb As Workbook)
    Describe
End Sub

Private Sub Describe()
    On Error GoTo later
    XlcalcDescribeAll
    Set host = Nothing
later:
    ThisWorkbook.Saved = True
End Sub
